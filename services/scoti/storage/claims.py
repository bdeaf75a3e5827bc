"""Work that must happen once is claimed in the database, and taken over when its holder dies."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Column, Connection, Double, Table, Text

from scoti.errors import Conflict, Unavailable
from scoti.storage.database import Database
from scoti.storage.schema import metadata

claims = Table(
    "claims",
    metadata,
    Column("work", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("expires", Double, nullable=False),
)


class Claim:
    def __init__(self, work: str, seconds: float) -> None:
        self._work = work
        self._seconds = seconds
        self.holder = secrets.token_hex(8)
        self.row = (claims.c.work == work) & (claims.c.holder == self.holder)

    def renew(self, connection: Connection) -> None:
        """Raises Conflict if another took over. Call it in the transaction that stores results."""
        renewal = claims.update().where(self.row).values(expires=time.time() + self._seconds)
        if not connection.execute(renewal).rowcount:
            raise Conflict(f"Another process took over {self._work}.")


@contextmanager
def claim(database: Database, work: str, seconds: float = 30) -> Iterator[Claim | None]:
    """Holds a claim for the block, or gives None while somebody else holds it."""
    mine = Claim(work, seconds)
    terms = {"holder": mine.holder, "expires": time.time() + seconds}
    take = (
        database.insert(claims)
        .values(work=work, **terms)
        .on_conflict_do_update(
            index_elements=["work"], set_=terms, where=claims.c.expires < time.time()
        )
        .returning(claims.c.holder)
    )
    with database.write() as connection:
        taken = connection.scalar(take)
    if not taken:
        yield None
        return

    done = threading.Event()

    def keep_alive() -> None:
        while not done.wait(seconds / 4):
            with suppress(Conflict, Unavailable), database.write() as connection:
                mine.renew(connection)

    threading.Thread(target=keep_alive, daemon=True).start()
    try:
        yield mine
    finally:
        done.set()
        with database.write() as connection:
            connection.execute(claims.delete().where(mine.row))
