"""`scoti add`, `scoti show` and `scoti remove`."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scoti.cli.connect import Data, Json, Server, connect, load_settings
from scoti.cli.console import note, progress_bar, show, show_json
from scoti.errors import BadInput, NotFound
from scoti.terms.text import counted, valid_text

if TYPE_CHECKING:
    from scoti.client import Client

app = typer.Typer()

# Not 1, which says that the command itself failed.
SOME_WERE_SKIPPED = 3

Exclude = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="Leave out what matches. Can be repeated.")
]


@app.command()
def add(
    paths: Annotated[list[str], typer.Argument(help="Files, folders, zip or tar archives, URLs.")],
    exclude: Exclude = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Take only part I of N, counted from 0.")
    ] = None,
    data: Data = None,
    server: Server = None,
    as_json: Json = False,
) -> None:
    """Caption images and make them searchable.

    Run it again to go on after a stop, or to pick up new files. The exit status is 3 when some
    files were skipped.
    """
    part = _parse_shard(shard) if shard else None
    with connect(load_settings(data, server), ["archive", "captioning", "scoring"]) as client:
        whole = add_with_progress(client, paths, exclude or [], part, as_json=as_json)
        if client.hosts("scoring"):
            from scoti.v1.scoring_pb2 import DescribeIndexRequest

            # The index catches up now, so that the first search does not have to.
            client.scoring.DescribeIndex(DescribeIndexRequest(), timeout=3600)
    if not whole:
        raise typer.Exit(SOME_WERE_SKIPPED)


def add_with_progress(
    client: "Client",
    paths: Sequence[str],
    exclude: Sequence[str] = (),
    shard: tuple[int, int] | None = None,
    *,
    as_json: bool = False,
) -> bool:
    """Says whether every file was taken."""
    from scoti.adding import add_products, found_products
    from scoti.v1.archive_pb2 import AddResult

    outcomes: Counter[str] = Counter()
    causes = []
    with progress_bar() as bar:
        task = bar.add_task("Looking for images", total=None)
        with found_products(paths, exclude) as everything:
            if not everything:
                raise BadInput(f"{', '.join(paths)}: no images were found there.")
            found = everything.shard(*shard) if shard else everything
            bar.update(task, description="Captioning", total=len(found))
            for result in add_products(client, found):
                outcome = AddResult.Outcome.Name(result.outcome).removeprefix("OUTCOME_").lower()
                outcomes[outcome] += 1
                if result.cause:
                    causes.append(result.cause)
                if as_json:
                    record = {"id": result.image_id or None, "name": result.name}
                    show_json(record | {"outcome": outcome, "cause": result.cause or None})
                bar.advance(task)
    for cause in causes:
        note(f"Skipped {cause}")
    note(
        f"Added {counted(outcomes['added'], 'image')}; {outcomes['already_there']:,} already "
        f"there, {outcomes['skipped']:,} skipped."
    )
    return not causes


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or int(match[1]) >= int(match[2]):
        raise BadInput(f"--shard {text}: write I/N with I from 0 to N - 1, such as 0/4.")
    return int(match[1]), int(match[2])


@app.command(name="show")
def show_image(
    name: Annotated[str, typer.Argument(help="A file name, path, product id or image id.")],
    data: Data = None,
    server: Server = None,
    as_json: Json = False,
) -> None:
    """Print what the archive knows of an image."""
    from scoti.v1.archive_pb2 import GetImageRequest

    with connect(load_settings(data, server), ["archive"]) as client:
        reply = client.archive.GetImage(GetImageRequest(reference=_reference(client, name)))
    image, metadata = reply.image, reply.image.metadata
    record = {
        "id": image.id,
        "name": image.name,
        "width": image.width,
        "height": image.height,
        "mission": metadata.mission or None,
        "camera": metadata.camera or None,
        "sol": metadata.sol if metadata.HasField("sol") else None,
        "time": metadata.time.ToJsonString() if metadata.HasField("time") else None,
        "product_id": metadata.product_id or None,
        "thumbnail": metadata.is_thumbnail,
        "caption": image.accepted.text or image.output.caption,
        "accepted": bool(image.accepted.text),
        "model_caption": image.output.caption,
        "model_version": image.output.version,
        "unfamiliar": image.output.unfamiliar,
        "has_original": reply.has_original,
        "path": os.fsdecode(reply.path) or None,
    }
    if as_json:
        show_json(record | {"terms": {named.term: named.probability for named in reply.terms}})
        return
    likely = [f"{t.term} {t.probability:.2f}" for t in reply.terms if t.probability >= 0.2]
    for key, value in (record | {"terms": ", ".join(likely)}).items():
        text = ("no", "yes")[value] if isinstance(value, bool) else value
        show(f"{key.replace('_', ' '):<14} {'unknown' if text is None else text}")


@app.command()
def remove(
    names: Annotated[list[str], typer.Argument(help="File names, paths, product ids or ids.")],
    data: Data = None,
    server: Server = None,
) -> None:
    """Take images out of the archive. Your own files stay where they are."""
    from scoti.v1.archive_pb2 import RemoveImagesRequest

    with connect(load_settings(data, server), ["archive"]) as client:
        # Every name is checked first, so that a wrong one changes nothing.
        ids = [_id_to_remove(client, name) for name in names]
        removed = sum(
            client.archive.RemoveImages(RemoveImagesRequest(ids=[image_id])).removed
            for image_id in ids
        )
    note(f"Removed {counted(removed, 'image')}.")


def _reference(client: "Client", name: str) -> str:
    """The id of a file that is here and in the archive. Anything else goes by its name."""
    from scoti.archive.image_id import image_id
    from scoti.v1.archive_pb2 import BatchGetImagesRequest

    if os.path.isfile(name):  # noqa: PTH113 - Path.is_file raises on a very long name
        its_id = image_id(Path(name))
        if client.archive.BatchGetImages(BatchGetImagesRequest(ids=[its_id])).images:
            return its_id
    return valid_text(name)


def _id_to_remove(client: "Client", name: str) -> str:
    from scoti.v1.archive_pb2 import GetImageRequest

    reference = _reference(client, name)
    image = client.archive.GetImage(GetImageRequest(reference=reference)).image
    if os.sep in reference:
        raise NotFound(
            f"{name}: that file is not in the archive, or no longer here. To remove the image "
            f"named {image.name}, give that name alone, or its id, {image.id}."
        )
    return image.id
