"""`scoti caption`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from scoti.cli.archive import SOME_WERE_SKIPPED, Exclude
from scoti.cli.connect import Data, Json, Server, connect, load_settings
from scoti.cli.console import note, progress_bar, show, show_json
from scoti.errors import BadInput

if TYPE_CHECKING:
    from scoti.settings import Settings
    from scoti.v1.captioning_pb2 import CaptionResponse

app = typer.Typer()

_LIKELY_FROM = 0.3


@app.command()
def caption(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Files, folders, zip or tar archives, or URLs."),
    ],
    exclude: Exclude = None,
    model: Annotated[
        str, typer.Option(metavar="VERSION", help="A model version. Default: the live one.")
    ] = "",
    data: Data = None,
    server: Server = None,
    as_json: Json = False,
) -> None:
    """Caption images without adding them to the archive.

    The exit status is 3 when some files were skipped.
    """
    from scoti.adding import found_products
    from scoti.captioning.sending import caption_found

    settings = load_settings(data, server)
    causes = []
    with (
        found_products(paths, exclude or ()) as found,
        connect(settings, captioning_services(settings)) as client,
        progress_bar() as progress,
    ):
        if not found:
            raise BadInput(f"{', '.join(paths)}: no images were found there.")
        task = progress.add_task("Captioning", total=len(found))
        for file in caption_found(client, [*found.skipped, *found.products], model):
            progress.advance(task)
            # On a terminal the lines themselves show progress, and the bar would cover them.
            if sys.stdout.isatty():
                progress.stop()
            if file.skip_cause:
                causes.append(file.skip_cause)
            elif as_json:
                show_json(_record(file))
            else:
                show(_lines(file))
    for cause in causes:
        note(f"Skipped {cause}")
    if causes:
        raise typer.Exit(SOME_WERE_SKIPPED)


def captioning_services(settings: "Settings") -> list[str]:
    """The archive names the live version. Where there is none yet, none is made."""
    from scoti.storage.database import DATABASE_FILE

    has_archive = settings.database_url or (settings.data / DATABASE_FILE).exists()
    return ["captioning", "archive"] if has_archive else ["captioning"]


def _record(file: "CaptionResponse") -> dict[str, object]:
    return {
        "name": file.name,
        "caption": file.caption,
        "terms": {term.term: round(term.probability, 4) for term in file.terms},
        "unfamiliar": file.unfamiliar,
        "version": file.version,
        "width": file.width,
        "height": file.height,
    }


def _lines(file: "CaptionResponse") -> str:
    likely = [term for term in file.terms if term.probability >= _LIKELY_FROM]
    terms = ", ".join(f"{term.term} {term.probability:.0%}" for term in likely)
    if file.unfamiliar:
        terms = "It is unlike the images that the model was trained on."
    return f"{file.name}: {file.caption}\n    {terms}".rstrip()
