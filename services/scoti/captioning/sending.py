"""The caller's side of Caption: sends a user's files, and passes over those it cannot read."""

import itertools
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from scoti.images.discovery import find_products
from scoti.images.limits import MAX_FILE_BYTES
from scoti.images.products import Skipped
from scoti.rpc.file_chunks import chunks_of, display_name
from scoti.v1.captioning_pb2 import CaptionRequest, CaptionResponse

if TYPE_CHECKING:
    from scoti.client import Client


def caption_paths(
    client: "Client", sources: Sequence[str], *, exclude: Sequence[str] = (), version: str = ""
) -> Iterator[CaptionResponse]:
    """One answer for each image among the files, folders, archives and URLs."""
    unsent: list[CaptionResponse] = []

    def skip(name: str, cause: str) -> None:
        unsent.append(CaptionResponse(name=display_name(Path(name)), skip_cause=_valid(cause)))

    def requests(unpack_to: Path) -> Iterator[CaptionRequest]:
        for found in find_products(sources, unpack_to=unpack_to, exclude=exclude):
            if isinstance(found, Skipped):
                skip(found.name, f"{found.name}: {found.cause}")
                continue
            name, chunks = found.data.name, chunks_of(found)
            try:
                size, first = found.data.stat().st_size, next(chunks)
            except OSError as error:
                skip(name, f"{name}: {error.strerror}. Check that you can open it.")
                continue
            if size > MAX_FILE_BYTES:
                skip(name, f"{name}: the limit is {MAX_FILE_BYTES >> 30} GiB a file.")
                continue
            for chunk in itertools.chain([first], chunks):
                yield CaptionRequest(chunk=chunk, version=version)

    with tempfile.TemporaryDirectory(prefix="scoti-") as folder:
        yield from client.captioning.Caption(requests(Path(folder)))
        yield from unsent


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()
