"""The client's side of adding images: finding them, then registering or uploading them."""

import itertools
import os
import re
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from scoti.archive.image_id import image_id
from scoti.client import Client
from scoti.images.discovery import find_products
from scoti.images.pairing import unreadable
from scoti.images.products import Product, Skipped
from scoti.rpc.file_chunks import chunks_of, display_name, if_sendable
from scoti.terms.text import valid_text
from scoti.v1 import archive_pb2 as pb

_FILES_A_CALL = 1000
# Each call can go to another replica.
_UPLOADS_A_CALL = 256


@dataclass(frozen=True)
class Found:
    products: list[Product]
    skipped: list[Skipped]
    # What came out of archives lies here, and only for now.
    unpacked: Path

    @classmethod
    def among(cls, sources: Sequence[str], unpacked: Path, exclude: Sequence[str] = ()) -> "Found":
        found = list(find_products(sources, unpack_to=unpacked, exclude=exclude))
        return cls(
            [item for item in found if isinstance(item, Product)],
            [item for item in found if isinstance(item, Skipped)],
            unpacked,
        )

    def __len__(self) -> int:
        return len(self.products) + len(self.skipped)

    def shard(self, index: int, count: int) -> "Found":
        """One of `count` parts. A file's part follows from its name, whatever else is there."""

        def mine(name: str) -> bool:
            return zlib.crc32(os.fsencode(name)) % count == index

        products = [product for product in self.products if mine(product.data.name)]
        return replace(self, products=products, skipped=[s for s in self.skipped if mine(s.name)])


@contextmanager
def found_products(sources: Sequence[str], exclude: Sequence[str] = ()) -> Iterator[Found]:
    with tempfile.TemporaryDirectory(prefix="scoti-") as scratch:
        unpacked = Path(scratch).resolve()
        yield Found.among(sources, unpacked, exclude)


def add_products(client: Client, found: Found) -> Iterator[pb.AddResult]:
    """One result for each thing found. An archive in this process reads files where they lie."""
    yield from map(_skipped, found.skipped)
    in_place: list[Product] = []
    to_upload: list[Product] = []
    for product in found.products:
        lasting = client.hosts("archive") and not product.data.is_relative_to(found.unpacked)
        (in_place if lasting else to_upload).append(product)
    for batch in _batches(in_place, _FILES_A_CALL):
        yield from _register(client, batch)
    # What came out of an archive is named by its path in there.
    unpacked_folder = re.compile(re.escape(str(found.unpacked)) + r"[/\\][^/\\]+[/\\]")
    for batch in _batches(to_upload, _UPLOADS_A_CALL):
        for result in _upload(client, batch):
            result.cause = unpacked_folder.sub("", result.cause)
            yield result


def _register(client: Client, products: list[Product]) -> Iterator[pb.AddResult]:
    files = [
        pb.LocalFile(
            data_path=_lasting_path(product.data),
            label_path=_lasting_path(product.label) if product.label else b"",
        )
        for product in products
    ]
    replies = client.archive.RegisterFiles(pb.RegisterFilesRequest(files=files))
    results = (result for reply in replies for result in reply.results)
    return _with_folders(products, results)


def _with_folders(
    products: list[Product], results: Iterator[pb.AddResult]
) -> Iterator[pb.AddResult]:
    for product, result in zip(products, results, strict=True):
        if result.cause.startswith(result.name):
            # One name can be in several folders.
            result.cause = valid_text(f"{product.data.parent}{os.sep}{result.cause}")
        yield result


def _lasting_path(path: Path) -> bytes:
    """One that does not lead through the working folder."""
    return os.fsencode(path.parent.resolve() / path.name if ".." in path.parts else path.absolute())


def _upload(client: Client, products: list[Product]) -> Iterator[pb.AddResult]:
    ids: dict[Product, str] = {}
    for product in products:
        if isinstance(unsent := if_sendable(product), Skipped):
            yield _skipped(unsent)
            continue
        try:
            ids[product] = image_id(product.data)
        except OSError as error:
            yield _skipped(Skipped(str(product.data), str(unreadable(error))))
    there = client.archive.BatchGetImages(pb.BatchGetImagesRequest(ids=ids.values())).images
    known = {(image.id, image.name) for image in there}
    new = []
    for product, its_id in ids.items():
        name = display_name(product.data)
        if (its_id, name) in known:
            yield pb.AddResult(
                name=name, image_id=its_id, outcome=pb.AddResult.OUTCOME_ALREADY_THERE
            )
        else:
            new.append(product)
    chunks = itertools.chain.from_iterable(map(chunks_of, new))
    replies = client.archive.UploadImages(pb.UploadImagesRequest(chunk=c) for c in chunks)
    yield from _with_folders(new, (result for reply in replies for result in reply.results))


def _skipped(file: Skipped) -> pb.AddResult:
    return pb.AddResult(
        name=display_name(Path(file.name)),
        outcome=pb.AddResult.OUTCOME_SKIPPED,
        cause=valid_text(f"{file.name}: {file.cause}"),
    )


def _batches(products: list[Product], size: int) -> Iterator[list[Product]]:
    return (products[start : start + size] for start in range(0, len(products), size))
