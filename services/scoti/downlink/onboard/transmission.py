"""One pass: captions, then thumbnails, then images, all within the budget."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from sqlalchemy import Row, select

from scoti.downlink.messages import compress_catalogue, policy_from, task_from, verdict_message
from scoti.downlink.onboard.holdings import Holdings
from scoti.downlink.onboard.queue import Queue
from scoti.downlink.onboard.tables import details, images
from scoti.downlink.onboard.vault import checksum_of, read_range
from scoti.downlink.planner import Plan, plan
from scoti.downlink.verdicts import Verdict
from scoti.errors import Unavailable
from scoti.terms.glossary import Glossary
from scoti.v1 import onboard_pb2 as pb

_ROWS_AT_ONCE = 2000
_THUMBNAIL_SHARE = 0.25
_PIECE_BYTES = 256 * 2**10
_PIECES_A_SECOND = 10
_MAX_NOTES = 20


class Transmission:
    def __init__(self, queue: Queue, glossary: Glossary, request: pb.TransmitRequest) -> None:
        self._queue = queue
        self._glossary = glossary
        self._request = request
        self._policy = policy_from(request.policy)
        self._tasks = [task_from(asked.task, asked.delivered) for asked in request.tasks]
        self._held = {wanted.number: max(0, wanted.bytes_held) for wanted in request.wanted}
        self._bits_left = self._policy.budget
        self._told_through = request.captions_through
        self._report = pb.PassReport()

    def parts(self, stopping: threading.Event) -> Iterator[pb.TransmitResponse]:
        rate, clock = self._request.bits_per_second, time.monotonic()
        for part, size in self._payloads():
            self._bits_left -= 8 * size
            clock += 8 * size / rate if rate > 0 else 0
            if stopping.wait(max(0, clock - time.monotonic())):
                raise Unavailable("The rover is stopping.")
            clock = max(clock, time.monotonic() - 1)
            yield part
        yield pb.TransmitResponse(report=self._report)

    def _payloads(self) -> Iterator[tuple[pb.TransmitResponse, int]]:
        """Each part with its bytes, which are charged before the next part is made."""
        while rows := self._untold():
            while rows and 8 * len(catalogue := _catalogue(rows)) > self._bits_left:
                rows = rows[: len(rows) * 3 // 4]
            if not rows:
                self._note("The budget ran out before every caption was sent.")
                return
            self._told_through = rows[-1].sequence
            yield pb.TransmitResponse(catalogue=catalogue), len(catalogue)
        if self._request.HasField("thumbnails_through"):
            for thumbnail in self._thumbnails():
                yield pb.TransmitResponse(thumbnail=thumbnail), len(thumbnail.webp)
        if self._bits_left:
            for piece in self._images():
                yield pb.TransmitResponse(piece=piece), len(piece.data)

    def _untold(self) -> Sequence[Row[Any]]:
        query = select(images).where(images.c.sequence > self._told_through)
        # Adding 0 keeps the database to the index on the sequence, and out of the whole queue.
        query = query.where(images.c.delivered + 0 == 0).order_by(images.c.sequence)
        with self._queue.database.read() as connection:
            return connection.execute(query.limit(_ROWS_AT_ONCE)).all()

    def _thumbnails(self) -> Iterator[pb.Thumbnail]:
        keep = self._bits_left - min(self._bits_left, _THUMBNAIL_SHARE * self._policy.budget)
        after = self._request.thumbnails_through
        query = (
            select(details.c.number, details.c.thumbnail, images.c.sequence, images.c.delivered)
            .join(images, images.c.number == details.c.number)
            .order_by(details.c.number)
            .limit(_ROWS_AT_ONCE)
        )
        while True:
            with self._queue.database.read() as connection:
                rows = connection.execute(query.where(details.c.number > after)).all()
            for after, webp, sequence, delivered in rows:
                if webp and not delivered:
                    if sequence > self._told_through or self._bits_left - 8 * len(webp) < keep:
                        return
                    yield pb.Thumbnail(number=after, webp=webp)
            if len(rows) < _ROWS_AT_ONCE:
                return

    def _images(self) -> Iterator[pb.ImagePiece]:
        with self._queue.database.read() as connection:
            holdings = Holdings(connection, self._request.taught_terms, self._told_through)
        planned = self._plan(holdings)
        for verdict in planned.waiting:
            number = holdings.rows[verdict.at].number
            self._report.waiting.add(number=number, verdict=verdict_message(verdict))
        for query, left in zip(planned.queries, planned.matches_left, strict=True):
            self._report.tasks.add(matches_waiting=left, notes=map(str, query.notes))
        for note in planned.notes:
            if not any(note in task.notes for task in self._report.tasks):
                self._note(note)
        # What has begun goes first, so that passes that are cut still finish something.
        for verdict in sorted(
            planned.order, key=lambda v: not self._has_begun(holdings.rows[v.at])
        ):
            row = holdings.rows[verdict.at]
            if verdict.frame.must_send or (row.number not in self._held and self._is_sound(row)):
                yield from self._pieces(row, verdict)

    def _has_begun(self, row: Row[Any]) -> bool:
        return self._held.get(row.number, 0) > 0

    def _plan(self, holdings: Holdings) -> Plan:
        """A wanted image costs only what is left of it. The last that fits may fit in part."""
        frames, room = list(holdings.waiting), self._bits_left // 8 * 8
        place = {row.number: at for at, row in enumerate(holdings.rows) if row.number in self._held}
        for number, held in self._held.items():
            if room and (at := place.get(number)) is not None and self._is_sound(holdings.rows[at]):
                bits = min(max(0, frames[at].bits - 8 * held), room)
                frames[at] = frames[at]._replace(bits=bits, must_send=True)
                room -= bits
        owed = self._request.novelty_owed_bits
        policy = replace(self._policy, budget=self._bits_left, novelty_owed=owed)
        return plan(frames, holdings.terms, self._tasks, policy, self._glossary, sent=holdings.sent)

    def _pieces(self, row: Row[Any], verdict: Verdict) -> Iterator[pb.ImagePiece]:
        product = self._queue.vault.product(row.checksum, row.name, row.label_name)
        offset = self._held.get(row.number, 0)
        header: pb.ImagePiece.Header | None = pb.ImagePiece.Header(
            checksum=row.checksum,
            label_name=row.label_name,
            label_bytes=row.label_bytes,
            verdict=verdict_message(verdict),
        )
        a_piece = self._request.bits_per_second // 8 // _PIECES_A_SECOND
        size = min(a_piece, _PIECE_BYTES) if a_piece > 0 else _PIECE_BYTES
        for data in read_range(product, offset, offset + verdict.frame.bits // 8, size):
            yield pb.ImagePiece(number=row.number, offset=offset, data=data, header=header)
            offset, header = offset + len(data), None

    def _is_sound(self, row: Row[Any]) -> bool:
        """A damaged copy would take its bits in every pass, and never arrive."""
        product = self._queue.vault.product(row.checksum, row.name, row.label_name)
        with suppress(OSError):
            if checksum_of(product) == row.checksum:
                return True
        self._queue.mark_lost(row.number)
        self._note(f"{row.name}: the rover's copy is damaged or gone, and was not sent.")
        return False

    def _note(self, note: str) -> None:
        if len(self._report.notes) < _MAX_NOTES:
            self._report.notes.append(note)


def _catalogue(rows: Sequence[Row[Any]]) -> bytes:
    numbers = [0, *(row.number for row in rows)]
    catalogue = pb.Catalogue(
        sequence=rows[-1].sequence,
        number_steps=[number - before for before, number in pairwise(numbers)],
        sizes=[row.bits // 8 for row in rows],
        names=[row.name for row in rows],
        captions=[row.caption for row in rows],
    )
    return compress_catalogue(catalogue)
