"""The caller's side of Caption: sends a user's files, and passes over those it cannot read."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from scoti.client import Client
from scoti.errors import Unavailable
from scoti.images.discovery import find_products
from scoti.images.products import Product, Skipped
from scoti.rpc.file_chunks import chunks_of, display_name, if_sendable
from scoti.terms.text import valid_text
from scoti.v1.captioning_pb2 import CaptionRequest, CaptionResponse

# Each call can go to another replica, and one that is stopping need not wait long for it.
_FILES_A_CALL = 256


def caption_paths(client: Client, sources: Sequence[str]) -> Iterator[CaptionResponse]:
    """One answer for each image among the files, folders, archives and URLs."""
    with tempfile.TemporaryDirectory(prefix="scoti-") as folder:
        yield from caption_found(client, find_products(sources, unpack_to=Path(folder)))


def caption_found(
    client: Client, found: Iterable[Product | Skipped], version: str = ""
) -> Iterator[CaptionResponse]:
    checked = [if_sendable(file) if isinstance(file, Product) else file for file in found]
    for skipped in (file for file in checked if isinstance(file, Skipped)):
        cause = valid_text(f"{skipped.name}: {skipped.cause}")
        yield CaptionResponse(name=display_name(Path(skipped.name)), skip_cause=cause)
    products, answered = [file for file in checked if isinstance(file, Product)], 0
    while files := products[answered : answered + _FILES_A_CALL]:
        chunks = (chunk for product in files for chunk in chunks_of(product))
        requests = (CaptionRequest(chunk=chunk, version=version) for chunk in chunks)
        before = answered
        try:
            for reply in client.captioning.Caption(requests):
                answered += 1
                yield reply
        except Unavailable:
            # gRPC itself retries a call only until its first answer.
            if answered == before:
                raise
