"""The rover's record of every image that it has taken."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from scoti.downlink.frames import Flaw
from scoti.downlink.onboard.tables import details, images, state, versions
from scoti.downlink.onboard.vault import Vault
from scoti.errors import Conflict, NotFound
from scoti.models.version import ModelVersion
from scoti.storage.database import Database

Values = Mapping[str, object]


class Queue:
    def __init__(self, database: Database, vault: Vault) -> None:
        self.database = database
        self.vault = vault
        first = {column.name: 0 for column in state.c} | {"id": secrets.token_hex(8), "version": ""}
        with database.write() as connection:
            connection.execute(database.insert(state).values(first).on_conflict_do_nothing())

    def state(self) -> Row[Any]:
        with self.database.read() as connection:
            return connection.execute(select(state)).one()

    def use_version(self, version: ModelVersion) -> None:
        facts = {"terms": version.terms, "embedding_space": version.embedding_space}
        known = self.database.insert(versions).values(version=version.name, **facts)
        with self.database.write() as connection:
            connection.execute(known.on_conflict_do_nothing())
            connection.execute(state.update().values(version=version.name))

    def find(self, checksum: str) -> Row[Any] | None:
        with self.database.read() as connection:
            return connection.execute(select(images).where(images.c.checksum == checksum)).first()

    def add(self, checksum: str, bits: int, image: Values, detail: Values) -> bool:
        """False if the rover already had it."""
        with self.database.write() as connection:
            now = _advance(connection)
            if connection.scalar(select(images.c.number).where(images.c.checksum == checksum)):
                return False
            number = now.images + 1
            place = {"number": number, "sequence": now.sequence, "delivered": 0}
            connection.execute(
                images.insert().values(checksum=checksum, bits=bits, **place, **image)
            )
            connection.execute(details.insert().values(number=number, **detail))
            connection.execute(state.update().values(images=number, **_waiting(1, bits)))
        return True

    def outdated(self, limit: int) -> Sequence[Row[Any]]:
        """Waiting images that another version than the present one captioned."""
        present = select(state.c.version).scalar_subquery()
        older = select(versions.c.version).where(versions.c.version != present)
        query = select(images).where(images.c.delivered == 0, images.c.version.in_(older))
        with self.database.read() as connection:
            return connection.execute(query.limit(limit)).all()

    def revise(self, old: Row[Any], image: Values, detail: Values) -> None:
        with self.database.write() as connection:
            sequence = _advance(connection).sequence
            # A caption that did not change is not worth the bits to tell it again.
            told = {} if image["caption"] == old.caption else {"sequence": sequence}
            its = (images.c.number == old.number) & (images.c.delivered == 0)
            if connection.execute(images.update().where(its).values(**image, **told)).rowcount:
                connection.execute(details.update().where(details.c.number == old.number), detail)

    def mark_lost(self, number: int) -> None:
        """Keeps an image whose copy has gone bad from taking a place in every plan."""
        with self.database.write() as connection:
            lost = images.update().where(images.c.number == number)
            connection.execute(lost.values(flaw=Flaw.UNREADABLE))

    def confirm(self, number: int, checksum: str) -> None:
        """The ground holds the image. Saying so twice changes nothing."""
        its = images.c.number == number
        with self.database.write() as connection:
            sequence = _advance(connection).sequence
            image = connection.execute(select(images).where(its)).first()
            if image is None:
                raise NotFound(f"The rover has no image number {number}.")
            if image.checksum != checksum:
                raise Conflict(f"{image.name}: the checksum is not the rover's. It still waits.")
            if not image.delivered:
                connection.execute(images.update().where(its).values(delivered=sequence))
                connection.execute(state.update().values(_waiting(-1, -image.bits)))
        self.vault.discard(checksum)


def _advance(connection: Connection) -> Row[Any]:
    advance = state.update().values(sequence=state.c.sequence + 1)
    return connection.execute(advance.returning(state)).one()


def _waiting(count: int, bits: int) -> dict[str, object]:
    return {
        "waiting_images": state.c.waiting_images + count,
        "waiting_bits": state.c.waiting_bits + bits,
    }
