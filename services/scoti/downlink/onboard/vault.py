"""The rover's own copies of the images that wait, so that what was captioned is what is sent."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scoti.images.products import Product
from scoti.rpc.file_chunks import CHUNK_BYTES, display_name


class Vault:
    """Each image has a folder that is named by its checksum."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def keep(self, product: Product) -> tuple[str, Product]:
        """Copies a product, and gives the checksum with the copy."""
        names = display_name(product.data), display_name(product.label) if product.label else ""
        with tempfile.TemporaryDirectory(dir=self._folder, prefix=".") as scratch:
            draft, digest = _in(Path(scratch), *names), hashlib.sha256()
            for source, copy in zip(_files(product), _files(draft), strict=True):
                with source.open("rb") as reader, copy.open("wb") as writer:
                    while chunk := reader.read(CHUNK_BYTES):
                        digest.update(chunk)
                        writer.write(chunk)
                    writer.flush()
                    os.fsync(writer.fileno())
            kept = self.product(digest.hexdigest(), *names)
            kept.data.parent.mkdir(exist_ok=True)
            for copy, final in zip(_files(draft), _files(kept), strict=True):
                copy.replace(final)
        return digest.hexdigest(), kept

    def product(self, checksum: str, name: str, label_name: str) -> Product:
        return _in(self._folder / checksum, name, label_name)

    def discard(self, checksum: str) -> None:
        shutil.rmtree(self._folder / checksum, ignore_errors=True)


def read_range(product: Product, start: int, stop: int, piece: int) -> Iterator[bytes]:
    """Part of the label followed by the data file."""
    for path in _files(product):
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            file.seek(start)
            while start < min(stop, size):
                yield file.read(count := min(piece, stop - start, size - start))
                start += count
        start, stop = max(0, start - size), stop - size


def checksum_of(product: Product) -> str:
    digest = hashlib.sha256()
    for piece in read_range(product, 0, 2**63, CHUNK_BYTES):
        digest.update(piece)
    return digest.hexdigest()


def _in(folder: Path, name: str, label_name: str) -> Product:
    return Product(folder / name, folder / label_name if label_name else None)


def _files(product: Product) -> list[Path]:
    return [product.label, product.data] if product.label else [product.data]
