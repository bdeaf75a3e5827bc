"""The image collector: tells the rover what has arrived, and puts it into the archive.

Both steps can be repeated, so whatever a kill interrupts is simply done again.
"""

import itertools
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Column, Row, select

from scoti.downlink.ground.receiver import held_pieces
from scoti.downlink.ground.tables import images, pieces
from scoti.images.products import Product
from scoti.rpc.file_chunks import chunks_of, receive_products
from scoti.rpc.host import Host
from scoti.v1.archive_pb2 import UploadImagesRequest
from scoti.v1.image_pb2 import FileChunk
from scoti.v1.onboard_pb2 import ConfirmImageRequest
from scoti.v1.onboard_pb2_grpc import OnboardServiceStub

_AT_ONCE = 16


class Collector:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._database = host.database
        self._archiving = threading.Lock()

    def confirm(self, rover: OnboardServiceStub, patience: float) -> None:
        while rows := self._pending(images.c.to_confirm):
            for row in rows:
                request = ConfirmImageRequest(number=row.number, checksum=row.checksum)
                rover.ConfirmImage(request, timeout=patience)
                with self._database.write() as connection:
                    its = images.update().where(images.c.key == row.key)
                    connection.execute(its.values(to_confirm=False))

    def archive(self) -> None:
        with self._archiving:
            while not self._host.stopping.is_set() and (rows := self._pending(images.c.to_archive)):
                with tempfile.TemporaryDirectory(prefix="scoti-") as scratch:
                    for row in rows:
                        self._archive(row, Path(scratch))

    def _archive(self, row: Row[Any], scratch: Path) -> None:
        for product in receive_products(self._chunks(row.key), scratch):
            requests = (UploadImagesRequest(chunk=chunk) for chunk in chunks_of(product))
            replies = self._host.peers.archive.UploadImages(requests)
            [result] = itertools.chain.from_iterable(reply.results for reply in replies)
            values: dict[str, object] = {"to_archive": False, "image_id": result.image_id}
            if not result.image_id:
                place = self._set_aside(row.checksum, product)
                values["reason"] = f"{result.cause} The store has it under {place}."
            with self._database.write() as connection:
                connection.execute(images.update().where(images.c.key == row.key).values(values))
                connection.execute(pieces.delete().where(pieces.c.image_key == row.key))

    def _chunks(self, key: int) -> Iterator[FileChunk]:
        """Nothing, if another replica has archived the image meanwhile."""
        with self._database.read() as connection:
            its = select(images).where(images.c.key == key, images.c.to_archive)
            if (row := connection.execute(its).first()) is None:
                return
            held, start = held_pieces(connection, key), b""
            while len(start) < row.label_bytes:
                start += next(held)
            label, data = start[: row.label_bytes], start[row.label_bytes :]
            yield FileChunk(name=row.name, label_name=row.label_name, label=label, more=True)
            yield from (FileChunk(data=data, more=True) for data in itertools.chain([data], held))
        yield FileChunk()

    def _set_aside(self, checksum: str, product: Product) -> str:
        """Bits that came all that way are kept, even if they are not an image."""
        place = f"downlink/{checksum}"
        self._host.store.put(f"{place}/data", product.data)
        if product.label:
            self._host.store.put(f"{place}/label", product.label)
        return place

    def _pending(self, step: Column[bool]) -> Sequence[Row[Any]]:
        query = select(images).where(step)
        with self._database.read() as connection:
            return connection.execute(query.limit(_AT_ONCE)).all()
