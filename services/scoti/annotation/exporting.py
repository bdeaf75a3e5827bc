"""The accepted captions as a file, made a batch of images at a time."""

from collections.abc import Iterable, Iterator

from sqlalchemy import select

from scoti.annotation.ballot import accepted_captions
from scoti.annotation.batches import BATCH
from scoti.annotation.tables import reviews
from scoti.client import Client
from scoti.storage.database import Database
from scoti.terms.caption_files import CaptionedImage
from scoti.v1.archive_pb2 import BatchGetImagesRequest

_PIECE_BYTES = 2**18


def captioned_images(database: Database, peers: Client) -> Iterator[CaptionedImage]:
    """In the order of their ids, so that two archives with the same captions give one file."""
    page = select(reviews.c.image_id).where(reviews.c.text != "")
    page, last = page.order_by(reviews.c.image_id).limit(BATCH), ""
    while True:
        with database.read() as connection:
            ids = list(connection.scalars(page.where(reviews.c.image_id > last)))
            captions = accepted_captions(connection, ids)
        if not ids:
            return
        for image in peers.archive.BatchGetImages(BatchGetImagesRequest(ids=ids)).images:
            size = image.width, image.height
            yield CaptionedImage(image.id, image.name, *size, captions[image.id])
        last = ids[-1]


def in_pieces(texts: Iterable[str]) -> Iterator[bytes]:
    piece = bytearray()
    for text in texts:
        piece += text.encode()
        if len(piece) >= _PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)
