"""Tells the archive which captions are accepted.

A change is marked as unsent in the transaction that makes it, and the mark is cleared only after
the archive has it, so a kill between the two loses nothing. The archive ignores a revision older
than the one that it has, so replicas need not take turns.
"""

import logging
from collections.abc import Sequence

from sqlalchemy import ColumnElement, bindparam, select, true

from scoti.annotation.ballot import caption_columns
from scoti.annotation.batches import batches
from scoti.annotation.tables import reviews
from scoti.client import Client
from scoti.errors import Overloaded, TimedOut, Unavailable
from scoti.storage.database import Database
from scoti.v1.archive_pb2 import SetAcceptedCaptionsRequest
from scoti.v1.image_pb2 import AcceptedCaption

log = logging.getLogger(__name__)

# The values that put a review in the outbox.
TO_SEND = {"unsent": true(), "revision": reviews.c.revision + 1}

_VOTER_WAITS_SECONDS = 5


class Outbox:
    def __init__(self, database: Database, peers: Client) -> None:
        self._database = database
        self._peers = peers

    def send_all(self) -> None:
        self._send(true(), timeout=None)

    def try_to_send(self, image_ids: Sequence[str] | None = None) -> bool:
        """The change itself is safe, so it must not fail because the archive is away."""
        try:
            if image_ids is None:
                self.send_all()
            else:
                self._send(reviews.c.image_id.in_(image_ids), _VOTER_WAITS_SECONDS)
        except (Unavailable, Overloaded, TimedOut) as error:
            log.warning("Accepted captions will be sent again: %s", error)
            return False
        return True

    def send_again(self, image_ids: Sequence[str]) -> None:
        """An image that was removed and added again comes back without its caption."""
        with self._database.write() as connection:
            for image_id in sorted(image_ids):
                again = reviews.update().where(reviews.c.image_id == image_id).values(TO_SEND)
                connection.execute(again)
        self.try_to_send(image_ids)

    def _send(self, which: ColumnElement[bool], timeout: float | None) -> None:
        waiting = select(reviews.c.image_id, reviews.c.revision, *caption_columns(reviews))
        with self._database.read() as connection:
            rows = connection.execute(waiting.where(reviews.c.unsent == true(), which)).all()
        if not rows:
            return
        requests = (
            SetAcceptedCaptionsRequest(
                captions={
                    image_id: AcceptedCaption(
                        text=text, source=source, edited_from=edited_from, revision=revision
                    )
                    for image_id, revision, text, source, edited_from in batch
                }
            )
            for batch in batches(rows)
        )
        self._peers.archive.SetAcceptedCaptions(requests, timeout=timeout)
        sent = reviews.update().values(unsent=False)
        sent = sent.where(
            reviews.c.image_id == bindparam("id"), reviews.c.revision == bindparam("r")
        )
        for batch in batches(sorted(rows, key=lambda row: row.image_id)):
            with self._database.write() as connection:
                connection.execute(sent, [{"id": row.image_id, "r": row.revision} for row in batch])
