"""The record of who did what to an image's captions. It is only ever added to."""

import re
import time
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, select

from scoti.annotation.tables import events
from scoti.errors import BadInput
from scoti.storage.database import Database

_PAGE_SIZE, _MAX_PAGE_SIZE = 100, 1000


class Action(StrEnum):
    PROPOSED = "proposed"
    VOTED = "voted"
    WITHDREW = "withdrew"
    IMPORTED = "imported"
    ACCEPTED = "accepted"
    REOPENED = "reopened"


class Event(NamedTuple):
    number: int
    image_id: str
    actor: str
    action: str
    text: str
    time: float


def record(connection: Connection, actor: str, deeds: Iterable[tuple[str, Action, str]]) -> None:
    """Each deed is an image's id, what was done, and the caption that it was done to."""
    now = time.time()
    rows = [
        {"image_id": image_id, "actor": actor, "action": action.value, "text": text, "time": now}
        for image_id, action, text in deeds
    ]
    if rows:
        connection.execute(events.insert(), rows)


def read_history(
    database: Database, image_id: str, page_size: int, page_token: str
) -> tuple[list[Event], str]:
    size = min(page_size, _MAX_PAGE_SIZE) if page_size > 0 else _PAGE_SIZE
    query = select(events).order_by(events.c.number.desc()).limit(size + 1)
    if image_id:
        query = query.where(events.c.image_id == image_id)
    if page_token:
        if not re.fullmatch(r"[0-9]{1,18}", page_token):
            raise BadInput("The page token is not one that this list gave. Start again without it.")
        query = query.where(events.c.number <= int(page_token))
    with database.read() as connection:
        found = [Event(*row) for row in connection.execute(query)]
    return found[:size], str(found[size].number) if len(found) > size else ""
