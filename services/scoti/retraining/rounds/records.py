"""The record of every round. Only the newest can be unfinished."""

import time
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from sqlalchemy import ColumnElement, Row, select

from scoti.errors import Conflict, NotFound
from scoti.retraining.rounds.verdict import Verdict
from scoti.retraining.tables import rounds
from scoti.storage.claims import Claim
from scoti.storage.database import Database

_GREATEST_NUMBER = 2**31 - 1


class State(StrEnum):
    WAITING = auto()
    RUNNING = auto()
    PROMOTED = auto()
    REJECTED = auto()
    FAILED = auto()
    CANCELLED = auto()


class Interrupted(Exception):
    """The round was cancelled or taken over, or this process is stopping."""


@dataclass(frozen=True)
class Round:
    number: int
    state: str
    requested_by: str
    parent: str
    version: str
    step: str
    reason: str
    accepted_captions: int
    step_done: float
    attempts: int
    verdict: Verdict | None
    start_time: float
    end_time: float | None

    @property
    def is_over(self) -> bool:
        return self.end_time is not None


class Records:
    def __init__(self, database: Database) -> None:
        self._database = database

    def newest(self) -> Round | None:
        return next(iter(self.page(size=1)), None)

    def page(self, before: int = 0, size: int = 100) -> list[Round]:
        """Newest first."""
        bound = before if 0 < before < _GREATEST_NUMBER else _GREATEST_NUMBER
        query = select(rounds).where(rounds.c.number < bound).order_by(rounds.c.number.desc())
        with self._database.read() as connection:
            return [_round(row) for row in connection.execute(query.limit(size))]

    def get(self, number: int) -> Round:
        for found in self.page(before=number + 1, size=1):
            if found.number == number:
                return found
        raise NotFound(f"There is no round {number}. See `scoti models rounds`.")

    def start(self, after: Round | None, accepted_captions: int, requested_by: str) -> Round:
        """The round that follows `after`, whether this call adds it or another got there first."""
        number = after.number + 1 if after else 1
        insert = self._database.insert(rounds).values(
            number=number,
            state=State.WAITING,
            requested_by=requested_by,
            accepted_captions=accepted_captions,
            start_time=time.time(),
        )
        with self._database.write() as connection:
            connection.execute(insert.on_conflict_do_nothing())
        return self.get(number)

    def update(self, number: int, holder: Claim, **values: object) -> None:
        """Raises Interrupted if the round is no longer the holder's to run."""
        with self._database.write() as connection:
            try:
                holder.renew(connection)
            except Conflict as error:
                raise Interrupted from error
            update = rounds.update().where(rounds.c.number == number, _unfinished())
            if not connection.execute(update.values(values)).rowcount:
                raise Interrupted

    def end(self, number: int, holder: Claim, state: State, reason: str) -> None:
        self.update(number, holder, **_ending(state, reason))

    def cancel(self, actor: str) -> Round:
        update = rounds.update().where(_unfinished(), rounds.c.version == "").returning(rounds)
        with self._database.write() as connection:
            ending = _ending(State.CANCELLED, f"Cancelled by {actor}.")
            row = connection.execute(update.values(ending)).first()
        if row is None:
            raise Conflict("No round is waiting or training, so there is none to cancel.")
        return _round(row)


def _unfinished() -> ColumnElement[bool]:
    return rounds.c.end_time.is_(None)


def _ending(state: State, reason: str) -> dict[str, object]:
    return {"state": state, "reason": reason, "step": "", "step_done": 0, "end_time": time.time()}


def _round(row: Row[Any]) -> Round:
    verdict = Verdict.model_validate_json(row.verdict) if row.verdict else None
    return Round(**{**row._asdict(), "verdict": verdict})
