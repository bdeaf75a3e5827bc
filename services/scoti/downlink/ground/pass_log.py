"""The record of passes."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, exists, select

from scoti.downlink.ground.tables import passes
from scoti.downlink.messages import policy_message
from scoti.downlink.planner import Policy
from scoti.errors import NotFound
from scoti.rpc.times import timestamp
from scoti.scoring.rankers import Ranker
from scoti.storage.claims import claims
from scoti.v1.downlink_pb2 import Pass

_RECENT = 20


def open_pass(connection: Connection, holder: str, policy: Policy) -> int:
    asked = {"budget": policy.budget, "novelty": policy.novelty, "ranker": policy.ranker.value}
    row = passes.insert().values(holder=holder, started=time.time(), notes=[], **asked)
    number: int = connection.execute(row.returning(passes.c.number)).scalar_one()
    return number


def get_pass(connection: Connection, number: int) -> Pass:
    row = connection.execute(_with_liveness().where(passes.c.number == number)).first()
    if row is None:
        raise NotFound(f"There is no pass {number}.")
    return _message(row)


def recent_passes(connection: Connection) -> list[Pass]:
    return [_message(row) for row in _recent(connection)]


def novelty_owed(connection: Connection) -> int:
    """A share too small for one image builds up over passes, until one fits."""
    rows = [row for row in _recent(connection) if row.ranker == Ranker.TERMS]
    return max(0, int(sum(row.novelty * row.image_bits - row.unasked_bits for row in rows)))


def _recent(connection: Connection) -> Sequence[Row[Any]]:
    return connection.execute(
        _with_liveness().order_by(passes.c.number.desc()).limit(_RECENT)
    ).all()


def _with_liveness() -> Select[Any]:
    held = exists().where(claims.c.holder == passes.c.holder, claims.c.expires > time.time())
    return select(passes, held.label("held"))


def _message(row: Row[Any]) -> Pass:
    state, notes = Pass.STATE_COMPLETE if row.complete else Pass.STATE_CUT, row.notes
    if row.complete is None and row.held:
        state = Pass.STATE_RUNNING
    elif row.complete is None:
        notes = ["The ground station stopped during the pass."]
    return Pass(
        number=row.number,
        state=state,
        policy=policy_message(Policy(row.budget, row.novelty, Ranker(row.ranker))),
        start_time=timestamp(row.started),
        caption_bits=row.caption_bits,
        thumbnail_bits=row.thumbnail_bits,
        image_bits=row.image_bits,
        captions=row.captions,
        images=row.images,
        notes=notes,
    )
