"""Gives the rover images in place of a camera, and notes what they truly show."""

import random
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from scoti.demo.scenes import KINDS, draw_scene
from scoti.downlink.ground import tables
from scoti.downlink.ground.link import Link
from scoti.errors import BadInput, Conflict, NotFound
from scoti.images.products import Product
from scoti.rpc.file_chunks import chunks_of
from scoti.rpc.host import Host
from scoti.v1.archive_pb2 import BatchGetImagesRequest, ReadImageRequest
from scoti.v1.image_pb2 import FileChunk, Image
from scoti.v1.onboard_pb2 import AddImagesRequest, AddImagesResponse

MAX_DRAWN = 200
MAX_FROM_ARCHIVE = 1000
# Far from the seeds of the scenes that the demo's archive and the starter's training hold.
_FIRST_SEED = 900_000


class Simulation:
    def __init__(self, host: Host, link: Link) -> None:
        self._host = host
        self._link = link

    def load(self, drawn: int, image_ids: Sequence[str]) -> AddImagesResponse:
        if not 0 <= drawn <= MAX_DRAWN or len(image_ids) > MAX_FROM_ARCHIVE:
            raise BadInput(
                f"One load can have up to {MAX_DRAWN} drawn scenes and {MAX_FROM_ARCHIVE:,} "
                "images of the archive."
            )
        if not drawn and not image_ids:
            raise BadInput("There is nothing to load. Choose drawn scenes or archive images.")
        found = self._host.peers.archive.BatchGetImages(BatchGetImagesRequest(ids=image_ids)).images
        missing = set(image_ids) - {image.id for image in found}
        skipped = [f"{image_id[:80]}: it is not in the archive." for image_id in sorted(missing)]

        def chunks() -> Iterator[FileChunk]:
            yield from self._scenes(drawn)
            for image in found:
                yield from self._original(image, skipped)

        loaded = self.upload(chunks())
        loaded.skipped.extend(skipped)
        return loaded

    def upload(self, chunks: Iterable[FileChunk]) -> AddImagesResponse:
        loaded = self._link.contact().AddImages(AddImagesRequest(chunk=chunk) for chunk in chunks)
        self._link.hear()
        return loaded

    def reset(self) -> None:
        if self._link.simulated is None:
            raise Conflict("Only a rover that the ground simulates itself can be reset.")
        emptied = (tables.images, tables.tasks, tables.passes, tables.known_captions, tables.link)
        with self._link.simulated.erased(), self._host.database.write() as connection:
            for table in emptied:
                connection.execute(table.delete())

    def _scenes(self, count: int) -> Iterator[FileChunk]:
        rover = self._link.last_word()
        first = rover.images if rover else 0
        with tempfile.TemporaryDirectory(prefix="scoti-") as folder:
            for number in range(first, first + count):
                # Every kind comes once in each round, in an order of its own.
                turn, place = divmod(number, len(KINDS))
                kind = random.Random(turn).sample(KINDS, len(KINDS))[place]
                scene = draw_scene(kind, _FIRST_SEED + number)
                scene.image.save(
                    path := Path(folder, f"drawn-rover-{number + 1:04}.jpg"), quality=85
                )
                self._note_caption(path.name, scene.caption)
                yield from chunks_of(Product(path))

    def _original(self, image: Image, skipped: list[str]) -> Iterator[FileChunk]:
        request = ReadImageRequest(id=image.id, form=ReadImageRequest.FORM_ORIGINAL)
        replies = self._host.peers.archive.ReadImage(request)
        try:
            first = next(replies)
        except (NotFound, Conflict, BadInput) as error:
            skipped.append(str(error))
            return
        if image.accepted.text:
            self._note_caption(first.chunk.name, image.accepted.text)
        yield first.chunk
        yield from (reply.chunk for reply in replies)

    def _note_caption(self, name: str, caption: str) -> None:
        database = self._host.database
        row = database.insert(tables.known_captions).values(name=name, caption=caption)
        with database.write() as connection:
            again = {"caption": caption}
            connection.execute(row.on_conflict_do_update(index_elements=["name"], set_=again))
