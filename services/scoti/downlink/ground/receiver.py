"""Records each part of a pass in one transaction, so that a kill at any moment loses nothing."""

import hashlib
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

from sqlalchemy import Connection, Row, func, select

from scoti.downlink.ground.tables import UNRANKED, images, link, passes, pieces, results, tasks
from scoti.downlink.messages import expand_catalogue
from scoti.downlink.tasks import Task
from scoti.errors import Conflict
from scoti.storage.claims import Claim
from scoti.storage.database import Database
from scoti.v1 import onboard_pb2 as pb
from scoti.v1.planning_pb2 import CAUSE_NOVEL, CAUSE_SPARE


class Receiver:
    def __init__(
        self, database: Database, claim: Claim, number: int, sent_up: Mapping[int, Task]
    ) -> None:
        """`sent_up` has the tasks by id, in the order in which the rover was given them."""
        self._database = database
        self._claim = claim
        self._number = number
        self._tasks = list(sent_up.items())
        self._served: Mapping[int, float] = {}
        self.notes: list[str] = []

    def take(self, part: pb.TransmitResponse) -> bool:
        """Says whether an image is now whole."""
        with self._database.write() as connection:
            self._claim.renew(connection)
            if part.HasField("piece"):
                return self._piece(connection, part.piece)
            if part.HasField("catalogue"):
                self._catalogue(connection, part.catalogue)
            elif part.HasField("thumbnail"):
                self._thumbnail(connection, part.thumbnail)
            else:
                self._report(connection, part.report)
        return False

    def _catalogue(self, connection: Connection, compressed: bytes) -> None:
        told = expand_catalogue(compressed)
        columns = zip(
            accumulate(told.number_steps), told.names, told.sizes, told.captions, strict=True
        )
        rows = [
            {"number": number, "name": name, "bits": 8 * size, "caption": caption}
            for number, name, size, caption in columns
        ]
        insert = self._database.insert(images)
        recaption = {"caption": insert.excluded.caption}
        connection.execute(
            insert.on_conflict_do_update(index_elements=["number"], set_=recaption), rows
        )
        connection.execute(link.update().values(captions_through=told.sequence))
        self._count(connection, caption_bits=8 * len(compressed), captions=len(rows))

    def _thumbnail(self, connection: Connection, thumbnail: pb.Thumbnail) -> None:
        its = images.update().where(images.c.number == thumbnail.number)
        connection.execute(its.values(thumbnail=thumbnail.webp))
        connection.execute(link.update().values(thumbnails_through=thumbnail.number))
        self._count(connection, thumbnail_bits=8 * len(thumbnail.webp))

    def _piece(self, connection: Connection, piece: pb.ImagePiece) -> bool:
        its, bits = images.c.number == piece.number, 8 * len(piece.data)
        image = connection.execute(select(images).where(its).with_for_update()).first()
        if not image or image.arrival or image.received_bits != 8 * piece.offset:
            raise Conflict(f"The rover sent a piece of image {piece.number} out of turn.")
        values: dict[str, object] = {"received_bits": image.received_bits + bits, "wanted": True}
        if piece.HasField("header"):
            header = piece.header
            self._served = header.verdict.served
            # An image that resumes keeps the reason for which it was first chosen.
            if not piece.offset:
                values |= {"cause": header.verdict.cause, "reason": header.verdict.reason}
            values |= {"checksum": header.checksum, "label_name": header.label_name, "rank": 0}
            values |= {"label_bytes": header.label_bytes}
        image = connection.execute(
            images.update().where(its).values(values).returning(images)
        ).one()
        row = {"image_key": image.key, "start": piece.offset, "data": piece.data}
        connection.execute(pieces.insert(), row)
        unasked = bits if image.cause in (CAUSE_NOVEL, CAUSE_SPARE) else 0
        self._count(connection, image_bits=bits, unasked_bits=unasked)
        return bool(image.received_bits >= image.bits) and self._deliver(connection, image)

    def _deliver(self, connection: Connection, image: Row[Any]) -> bool:
        its, digest = images.update().where(images.c.key == image.key), hashlib.sha256()
        for data in held_pieces(connection, image.key):
            digest.update(data)
        if digest.hexdigest() != image.checksum:
            connection.execute(pieces.delete().where(pieces.c.image_key == image.key))
            connection.execute(its.values(received_bits=0))
            self.notes.append(f"{image.name} failed its checksum, and will be sent again.")
            return False
        arrival = connection.execute(select(func.max(images.c.arrival))).scalar_one() + 1
        steps = {"wanted": False, "to_confirm": True, "to_archive": True}
        connection.execute(its.values(arrival=arrival, pass_number=self._number, **steps))
        for place, score in self._served.items():
            task_id = self._tasks[place][0]
            result = {
                "image_key": image.key,
                "task_id": task_id,
                "arrival": arrival,
                "score": score,
            }
            connection.execute(results.insert(), result)
            credit = tasks.update().values(delivered=tasks.c.delivered + 1)
            connection.execute(credit.where(tasks.c.id == task_id))
        self._count(connection, images=1)
        _no_longer_waits(connection, image.bits)
        return True

    def _report(self, connection: Connection, report: pb.PassReport) -> None:
        self.notes += report.notes
        ranked = (images.c.arrival == 0) & (images.c.rank < UNRANKED) & ~images.c.wanted
        connection.execute(images.update().where(ranked).values(rank=UNRANKED, cause=0, reason=""))
        for rank, waiting in enumerate(report.waiting, 1):
            its = images.update().where(images.c.number == waiting.number, ~images.c.wanted)
            why = {"cause": waiting.verdict.cause, "reason": waiting.verdict.reason}
            connection.execute(its.values(rank=rank, **why))
        for (task_id, task), told in zip(self._tasks, report.tasks, strict=False):
            unchanged = tasks.update().where(tasks.c.id == task_id, tasks.c.text == task.text)
            facts = {"matches_waiting": told.matches_waiting, "notes": list(told.notes)}
            connection.execute(unchanged.values(facts))

    def _count(self, connection: Connection, **amounts: int) -> None:
        sums = {name: passes.c[name] + amount for name, amount in amounts.items()}
        connection.execute(passes.update().where(passes.c.number == self._number).values(sums))


def _no_longer_waits(connection: Connection, bits: int) -> None:
    """Keeps the rover's last word true until the next, which a cut pass does not bring."""
    told = connection.execute(select(link.c.rover).with_for_update()).scalar_one()
    rover = pb.Rover.FromString(told)
    rover.waiting_images = max(0, rover.waiting_images - 1)
    rover.waiting_bits = max(0, rover.waiting_bits - bits)
    connection.execute(link.update().values(rover=rover.SerializeToString()))


def held_pieces(connection: Connection, key: int) -> Iterator[bytes]:
    query = select(pieces.c.data).where(pieces.c.image_key == key).order_by(pieces.c.start)
    yield from connection.scalars(query.execution_options(yield_per=16))
