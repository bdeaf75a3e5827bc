"""Changes to images that are already in the archive, and to the live model version."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from sqlalchemy import ColumnElement, Connection, bindparam, exists, select

from scoti.archive.feed import changing
from scoti.archive.lookup import MAX_BATCH, check_batch
from scoti.archive.rows import count_images
from scoti.archive.tables import files, images, removals, state, term_examples, uploads
from scoti.storage.database import Database
from scoti.v1.image_pb2 import AcceptedCaption

if TYPE_CHECKING:
    from scoti.storage.model_store import ModelStore


def set_accepted_captions(database: Database, captions: Mapping[str, AcceptedCaption]) -> None:
    ids = list(captions)
    with changing(database) as change:
        for start in range(0, len(ids), MAX_BATCH):
            rows = change.connection.execute(
                select(images.c.id, images.c.accepted_text, images.c.accepted_revision).where(
                    images.c.id.in_(ids[start : start + MAX_BATCH])
                )
            )
            updates, gained = [], 0
            for image_id, text_before, revision in rows.all():
                caption = captions[image_id]
                if caption.revision >= (revision or 0):
                    gained += bool(caption.text) - bool(text_before)
                    updates.append(
                        {
                            "image_id": image_id,
                            "sequence": change.next_sequence(),
                            "accepted_text": caption.text or None,
                            "accepted_source": caption.source,
                            "accepted_revision": caption.revision,
                            "edited_from": caption.edited_from,
                        }
                    )
            if updates:
                update = images.update().where(images.c.id == bindparam("image_id"))
                change.connection.execute(update, updates)
                _count_accepted(change.connection, gained)


def remove_if_abandoned(database: Database, ids: Sequence[str]) -> list[str]:
    """Removes those that no file holds any more, unless people have worked on them."""
    unheld = [
        ~exists().where(table.c.image_id == images.c.id)
        for table in (files, uploads, term_examples)
    ]
    return remove_images(database, ids, images.c.accepted_text.is_(None), *unheld) if ids else []


def remove_images(
    database: Database, ids: Sequence[str], *conditions: ColumnElement[bool]
) -> list[str]:
    """Gives the ids of those that were there."""
    check_batch(ids)
    with changing(database) as change:
        connection = change.connection
        rows = connection.execute(
            images.delete()
            .where(images.c.id.in_(ids), *conditions)
            .returning(images.c.id, images.c.number, images.c.version, images.c.accepted_text)
        ).all()
        lost: Counter[str] = Counter()
        for row in rows:
            lost[row.version] -= 1
            connection.execute(
                removals.insert().values(sequence=change.next_sequence(), number=row.number)
            )
        count_images(connection, lost)
        _count_accepted(connection, -sum(bool(row.accepted_text) for row in rows))
    return [row.id for row in rows]


def _count_accepted(connection: Connection, gained: int) -> None:
    connection.execute(state.update().values(accepted_captions=state.c.accepted_captions + gained))


def live_version(connection: Connection) -> str:
    return connection.scalar(select(state.c.live_version)) or _starter_name()


def keep_starter(database: Database, models: "ModelStore") -> None:
    """Before its first image, an archive stores the starter and names it as its live version.

    A release with another starter then changes no caption until someone promotes that one.
    """
    with database.write() as connection:
        if not connection.scalar(select(state.c.live_version).with_for_update()):
            if not models.has(_starter_name()):
                models.put(models.open(_starter_name()))
            connection.execute(state.update().values(live_version=_starter_name()))


def set_live_version(database: Database, version: str) -> None:
    with database.write() as connection:
        connection.execute(state.update().values(live_version=version))


@cache
def _starter_name() -> str:
    from scoti.models.version import STARTER, ModelVersion

    return ModelVersion.open(STARTER).name
