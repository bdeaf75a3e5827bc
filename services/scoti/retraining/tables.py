"""Retraining's tables. Times are seconds since 1970."""

from sqlalchemy import BigInteger, Column, Double, Integer, Table, Text

from scoti.storage.schema import Serial, metadata

rounds = Table(
    "rounds",
    metadata,
    # Replicas that start a round together choose the same number, so only one row gets in.
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("state", Text, nullable=False),
    Column("requested_by", Text, nullable=False),
    Column("parent", Text, nullable=False, default=""),
    Column("version", Text, nullable=False, default=""),
    Column("step", Text, nullable=False, default=""),
    Column("reason", Text, nullable=False, default=""),
    Column("accepted_captions", BigInteger, nullable=False),
    Column("step_done", Double, nullable=False, default=0),
    Column("attempts", Integer, nullable=False, default=0),
    # A Verdict as JSON, once the round's version is in the store.
    Column("verdict", Text),
    Column("start_time", Double, nullable=False),
    Column("end_time", Double),
)

version_events = Table(
    "version_events",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("replaced", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("time", Double, nullable=False),
)
