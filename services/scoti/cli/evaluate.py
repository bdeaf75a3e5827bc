"""`scoti evaluate`."""

from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from scoti.cli.connect import Data, Json, Server, connect, load_settings
from scoti.cli.console import note, progress_bar, show, show_json
from scoti.errors import BadInput
from scoti.terms.text import counted

if TYPE_CHECKING:
    from scoti.models.version import ModelVersion
    from scoti.settings import Settings

app = typer.Typer()


@app.command()
def evaluate(
    images: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Images, folders or archives.")
    ],
    captions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Reference captions: CSV or COCO JSON.")
    ] = None,
    judgments: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="CSV with the columns query, image and relevant."),
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Keep only the captions from this source."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME|DIR", help="The version to measure. Default: the live one."),
    ] = None,
    data: Data = None,
    server: Server = None,
    as_json: Json = False,
) -> None:
    """Measure a model version's captions and rankings on images that it did not learn from."""
    if not (captions or judgments):
        raise BadInput("There is nothing to measure by. Give --captions, --judgments or both.")
    from scoti.adding import found_products
    from scoti.retraining.evaluation.answers import answers_of
    from scoti.retraining.evaluation.markdown import as_markdown
    from scoti.retraining.evaluation.report import measure
    from scoti.retraining.evaluation.truth import load_judgments, load_references
    from scoti.retraining.image_names import ImageNames
    from scoti.terms.glossary import load_glossary

    settings = load_settings(data, server)
    glossary = load_glossary(settings.glossary)
    with found_products(images) as found, TemporaryDirectory() as scratch:
        for skipped in found.skipped:
            note(f"{skipped.name}: {skipped.cause}")
        products = list(dict.fromkeys(found.products))
        if not products:
            raise BadInput(f"There are no images in {', '.join(images)}.")
        names = ImageNames(products)
        references = load_references(captions, names, source or ()) if captions else {}
        queries, absent = load_judgments(judgments, names) if judgments else ([], 0)
        if absent:
            note(f"Left out {counted(absent, 'judged image')}, not found among those given.")
        version = _version(model, settings, Path(scratch, "version"))
        with progress_bar() as bar:
            answers = answers_of(version, bar.track(products, description="Captioning"), note)
    report = measure(answers, references, queries, glossary)
    for remark in report.notes:
        note(remark)
    if as_json:
        show_json(asdict(report))
    else:
        show(as_markdown(report))


def _version(model: str | None, settings: "Settings", scratch: Path) -> "ModelVersion":
    from scoti.models.version import MANIFEST, ModelVersion

    if model and (Path(model).name != model or Path(model, MANIFEST).exists()):
        return ModelVersion.open(Path(model))
    from scoti.retraining.version_files import fetch_version

    with connect(settings, ["retraining", "archive"]) as client:
        return fetch_version(client, model or "", scratch)
