"""Image files as streams of chunks, for those who send them and those who take them in."""

import itertools
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from scoti.errors import BadInput
from scoti.images.limits import MAX_FILE_BYTES
from scoti.images.pairing import unreadable
from scoti.images.products import Product, Skipped
from scoti.terms.text import valid_text
from scoti.v1.image_pb2 import FileChunk

CHUNK_BYTES = 2**20
_TOO_LARGE = f"the limit is {MAX_FILE_BYTES >> 30} GiB a file."


def display_name(path: Path) -> str:
    """A base name as valid text, whatever bytes the file system holds."""
    return valid_text(path.name)


def if_sendable(product: Product) -> Product | Skipped:
    """Checked ahead, since one file that fails in a stream would end it for all the others."""
    try:
        for path in filter(None, (product.data, product.label)):
            path.open("rb").close()
        size = product.data.stat().st_size
    except OSError as error:
        return Skipped(str(path), str(unreadable(error)))
    if size > MAX_FILE_BYTES:
        return Skipped(str(product.data), _TOO_LARGE)
    return product


def chunks_of(product: Product) -> Iterator[FileChunk]:
    chunk = FileChunk(name=display_name(product.data))
    if product.label:
        chunk.label_name, chunk.label = display_name(product.label), product.label.read_bytes()
    with product.data.open("rb") as file:
        chunk.data = file.read(CHUNK_BYTES)
        while following := file.read(CHUNK_BYTES):
            chunk.more = True
            yield chunk
            chunk = FileChunk(data=following)
    yield chunk


def receive_products(chunks: Iterable[FileChunk], folder: Path) -> Iterator[Product]:
    """Writes each file, with its label, into a new folder of its own inside `folder`."""
    stream = iter(chunks)
    for first in stream:
        home = Path(tempfile.mkdtemp(dir=folder))
        data, label = home / base_name(first.name), None
        if first.label_name:
            label = home / base_name(first.label_name)
            label.write_bytes(first.label)
        with data.open("wb") as file:
            for chunk in itertools.chain([first], stream):
                if file.tell() + len(chunk.data) > MAX_FILE_BYTES:
                    raise BadInput(f"{data.name}: {_TOO_LARGE}")
                file.write(chunk.data)
                if not chunk.more:
                    break
            else:
                raise BadInput(f"{data.name}: the upload ended before the file did. Send it again.")
        yield Product(data, label)


def base_name(name: str) -> str:
    base = re.split(r"[/\\]", name)[-1]
    if base in ("", ".", "..") or "\0" in base or len(base.encode()) > 255:
        raise BadInput(f"{name[:80]!r}: a file's first chunk needs its name, of up to 255 bytes.")
    return base
