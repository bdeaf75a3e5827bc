"""`scoti import` and `scoti export`."""

import sys
from collections.abc import Iterable
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from scoti.cli.connect import Data, Json, Server, connect, load_settings
from scoti.cli.console import note, show, show_json
from scoti.errors import BadInput

app = typer.Typer()

_SERVICES = ["annotation", "archive"]
_STANDARD_STREAM = Path("-")
_PIECE_BYTES = 2**20


class Format(StrEnum):
    CSV = "csv"
    COCO = "coco"


@app.command("import")
def import_captions(
    file: Annotated[Path, typer.Argument(help="CSV with image and caption columns, or COCO JSON.")],
    skip_missing: Annotated[
        bool, typer.Option("--skip-missing", help="Pass over images that the archive lacks.")
    ] = False,
    data: Data = None,
    server: Server = None,
    as_json: Json = False,
) -> None:
    """Accept the captions in a file. If any row is wrong, nothing changes."""
    from scoti.terms.caption_files import MAX_FILE_BYTES, check_size
    from scoti.v1.annotation_pb2 import ImportCaptionsRequest

    piped = file == _STANDARD_STREAM
    name = "standard input" if piped else typer.format_filename(file, shorten=True)
    with sys.stdin.buffer if piped else file.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    check_size(len(content), name)
    about = ImportCaptionsRequest(
        file_name=name, skip_missing=skip_missing, size_bytes=len(content)
    )
    pieces = (
        ImportCaptionsRequest(data=content[start : start + _PIECE_BYTES])
        for start in range(0, len(content), _PIECE_BYTES)
    )
    with connect(load_settings(data, server), _SERVICES) as client:
        done = client.annotation.ImportCaptions(chain([about], pieces))
    if as_json:
        counts = ("captions", "images", "replaced", "missing", "empty")
        show_json({count: getattr(done, count) for count in counts})
    for sentence in done.summary:
        (note if as_json else show)(sentence)


@app.command("export")
def export_captions(
    file: Annotated[Path, typer.Argument(help="A .csv or .json file, or - for standard output.")],
    chosen: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, help="Default: by the file's extension."),
    ] = None,
    data: Data = None,
    server: Server = None,
) -> None:
    """Write every accepted caption to a file that `scoti import` reads back whole."""
    from scoti.v1 import annotation_pb2 as pb

    by_extension = {".csv": Format.CSV, ".json": Format.COCO, "": Format.CSV}
    if not (chosen := chosen or by_extension.get(file.suffix.lower())):
        raise BadInput(f"{file}: end the name with .csv or .json, or give --format.")
    request = pb.ExportCaptionsRequest()
    if chosen is Format.COCO:
        request.format = pb.CAPTION_FORMAT_COCO
    with connect(load_settings(data, server), _SERVICES) as client:
        _write(file, (piece.data for piece in client.annotation.ExportCaptions(request)))


def _write(file: Path, pieces: Iterable[bytes]) -> None:
    if file == _STANDARD_STREAM:
        sys.stdout.buffer.writelines(pieces)
    elif file.exists() and not file.is_file():
        # A pipe or a device must be written to, and not replaced.
        with file.open("wb") as stream:
            stream.writelines(pieces)
    else:
        _replace(file.resolve(), pieces)
        note(f"Wrote {file}.")


def _replace(file: Path, pieces: Iterable[bytes]) -> None:
    """An export that fails leaves an earlier one as it was."""
    from tempfile import TemporaryDirectory

    if not file.parent.is_dir():
        raise BadInput(f"{file.parent}: there is no such folder. Make it first.")
    with TemporaryDirectory(dir=file.parent, prefix=".scoti-") as folder:
        draft = Path(folder, file.name)
        with draft.open("wb") as stream:
            stream.writelines(pieces)
        draft.replace(file)
