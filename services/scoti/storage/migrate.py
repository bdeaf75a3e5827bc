"""Brings a database up to this release's tables, once, however many processes start together."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Text, column, inspect, select, table, text

from scoti.errors import Conflict

if TYPE_CHECKING:
    from scoti.storage.database import Database

MIGRATIONS = Path(__file__).parent / "migrations"
_VERSIONS = "alembic_version"
_ADVISORY_LOCK = 0x5C071


def migrate(database: Database) -> None:
    # Files are named after their revisions, so a start with nothing to do never loads Alembic.
    known = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/*.py"))
    with database.read() as connection:
        revision = _revision(connection)
    if revision == known[-1]:
        return
    if revision is not None and revision not in known:
        raise Conflict(
            f"The database has format {revision}, from a newer SCOTI: this one reads up to "
            f"{known[-1]}. Upgrade SCOTI. Nothing was changed."
        )

    from alembic import command
    from alembic.config import Config

    with database.write() as connection:
        if not database.is_sqlite:
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _ADVISORY_LOCK})
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(_VERSIONS):
        return None
    return connection.scalar(select(column("version_num", Text)).select_from(table(_VERSIONS)))
