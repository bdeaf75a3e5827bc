"""`scoti train`."""

import re
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scoti.cli.connect import Json, load_settings
from scoti.cli.console import note, progress_bar, show, show_json
from scoti.errors import BadInput
from scoti.terms.text import counted

if TYPE_CHECKING:
    from scoti.models.version import Epoch

app = typer.Typer()


@app.command()
def train(
    images: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Images, folders or archives.")
    ],
    captions: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="CSV or COCO JSON. A split column may say train, val or test (never read); "
            "without one, a tenth of the images is held out.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The new version's folder.")],
    name: Annotated[
        str | None, typer.Option(help="The version's name. Default: the folder's.")
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="DIR|starter", help="Train on from this version, not random weights."
        ),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="dinov2-mars (the default), dinov2-small, resnet50 or vgg19.")
    ] = None,
    labels: Annotated[
        tuple[Path, Path] | None,
        typer.Option(
            metavar="LABELS MEANINGS",
            help="A CSV of images' classes or terrain shares, and one of the term for each.",
        ),
    ] = None,
    drawn: Annotated[
        int, typer.Option(min=0, max=1000, help="Also learn this many drawn scenes of each kind.")
    ] = 0,
    variants: Annotated[
        int, typer.Option(min=1, max=8, help="1: each image. 2: its mirror too. More: crops too.")
    ] = 1,
    members: Annotated[
        int | None, typer.Option(min=1, max=16, help="Term heads in the ensemble. Default: 1.")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="Epochs for the term head, and for the decoder.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Seeds all randomness.")] = 0,
    cache: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For the encoder's features. Default: the user's cache."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Train a model version on captioned images. `scoti models add` puts it in an archive."""
    if start_from and (encoder or members):
        raise BadInput("--from keeps that version's encoder and members. Leave those options out.")
    from platformdirs import user_cache_path

    from scoti.adding import found_products
    from scoti.demo.scenes import KINDS
    from scoti.models.encoders import DEFAULT_ENCODER, find_weights
    from scoti.models.version import STARTER, ModelVersion, Shape
    from scoti.retraining.image_names import ImageNames
    from scoti.retraining.training import dataset, trainer
    from scoti.retraining.training.features import FeatureCache
    from scoti.retraining.training.labels import read_labels
    from scoti.retraining.training.recipe import WARM, Recipe
    from scoti.terms.caption_files import read_captions
    from scoti.terms.glossary import load_glossary

    name = name or re.sub(r"[^A-Za-z0-9._-]+", "-", out.resolve().name).strip("._-")[:64]
    trainer.check_destination(out, name)
    glossary = load_glossary(load_settings(None, None).glossary)
    rows = read_captions(captions.read_bytes(), captions.name).captions
    prominence = read_labels(*labels, glossary) if labels else {}
    parent = None
    if start_from:
        parent = ModelVersion.open(STARTER if start_from == "starter" else Path(start_from))
    weights = parent.encoder_weights() if parent else find_weights(encoder or DEFAULT_ENCODER)
    recipe = replace(WARM if parent else Recipe(), seed=seed, shape=Shape(members=members or 1))

    with found_products(images) as found, progress_bar() as bar:
        for skipped in found.skipped:
            note(f"{skipped.name}: {skipped.cause}")
        files, missing = dataset.join(rows, ImageNames(dict.fromkeys(found.products)), prominence)
        if not files:
            raise BadInput(f"{captions.name} has no training caption for any of the images given.")
        if missing:
            note(f"Left out {counted(len(missing), 'image')} not given, such as {missing[0]}.")
        everything = bar.track(
            chain(files, dataset.drawn_files(drawn)),
            total=len(files) + drawn * len(KINDS),
            description="Encoding",
        )
        features = FeatureCache(cache or user_cache_path("scoti") / "features", weights)
        training, validation = dataset.examples_of(everything, features, variants, note)
        note(f"Training on {counted(len(training), 'caption')}; {len(validation)} held out.")
        task = bar.add_task("Training", total=100)

        def report(epoch: "Epoch", share: float) -> None:
            bar.update(task, completed=100 * share)
            note(_line(epoch))

        version = trainer.train(
            training,
            validation,
            out,
            name=name,
            encoder=weights,
            glossary=glossary,
            parent=parent,
            recipe=recipe.lasting(epochs) if epochs else recipe,
            progress=report,
        )
    if as_json:
        facts = version.manifest.model_dump(include={"name", "terms", "trained_on", "metrics"})
        show_json({**facts, "folder": str(out)})
    else:
        show(f"Wrote version {name} to {out}: {counted(len(version.terms), 'term')}.")
        if version.metrics:
            show("Held out: " + ", ".join(f"{k} {v:.3f}" for k, v in version.metrics.items()))


def _line(epoch: "Epoch") -> str:
    line = f"{epoch.stage}, epoch {epoch.epoch}: loss {epoch.training_loss:.2f}"
    if epoch.validation_loss is not None:
        line += f", held out {epoch.validation_loss:.2f}"
    if epoch.validation_bleu is not None:
        line += f", held-out BLEU-4 {epoch.validation_bleu:.3f}"
    return line
