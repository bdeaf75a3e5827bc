"""The change feed: every change has a sequence number, and they commit in that order."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, select

from scoti.archive.rows import image_message, model_infos, taught_term_messages
from scoti.archive.tables import images, removals, state, taught_terms
from scoti.storage.database import Database
from scoti.v1.archive_pb2 import WatchChangesResponse

# About 2 MB, which is inside the limit of a client that keeps gRPC's defaults.
_PAGE_IMAGES = 500
_PAGE_REMOVALS = 50_000
_POLL_SECONDS = 0.1


class Change:
    """An open transaction that has the archive to itself."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        # In PostgreSQL a plain sequence would let 8 commit before 7, and a follower would miss 7.
        self.sequence: int = connection.scalars(select(state.c.sequence).with_for_update()).one()

    def next_sequence(self) -> int:
        self.sequence += 1
        return self.sequence


@contextmanager
def changing(database: Database) -> Iterator[Change]:
    with database.write() as connection:
        change = Change(connection)
        yield change
        connection.execute(state.update().values(sequence=change.sequence))


def watch(
    database: Database, after: int, follow: Callable[[], bool]
) -> Iterator[WatchChangesResponse]:
    """Pages of changes until caught up, and then new ones for as long as `follow` says."""
    told: set[str] = set()
    while True:
        with database.read() as connection:
            page = _page(connection, after, told)
        yield page
        after = page.sequence
        while page.caught_up:
            if not follow():
                return
            time.sleep(_POLL_SECONDS)
            with database.read() as connection:
                if _head(connection) != (page.feed_id, page.sequence):
                    break


def _head(connection: Connection) -> tuple[str, int]:
    feed_id, sequence = connection.execute(select(state.c.feed_id, state.c.sequence)).one()
    return feed_id, sequence


def _page(connection: Connection, after: int, told: set[str]) -> WatchChangesResponse:
    feed_id, head = _head(connection)
    gone = connection.execute(
        select(removals)
        .where(removals.c.sequence > after)
        .order_by(removals.c.sequence)
        .limit(_PAGE_REMOVALS)
    ).all()
    upto = gone[-1].sequence if len(gone) == _PAGE_REMOVALS else head
    rows = connection.execute(
        select(images)
        .where(images.c.sequence > after, images.c.sequence <= upto)
        .order_by(images.c.sequence)
        .limit(_PAGE_IMAGES)
    ).all()
    upto = rows[-1].sequence if len(rows) == _PAGE_IMAGES else upto
    new_versions = {row.version for row in rows} - told
    told |= new_versions
    return WatchChangesResponse(
        feed_id=feed_id,
        sequence=upto,
        caught_up=upto == head,
        models=model_infos(connection, new_versions),
        images=map(image_message, rows),
        removed_numbers=[row.number for row in gone if row.sequence <= upto],
        taught_terms=taught_term_messages(
            connection, taught_terms.c.sequence > after, taught_terms.c.sequence <= upto
        ),
    )
