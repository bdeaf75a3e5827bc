"""Transactions on SQLite or PostgreSQL, chosen by URL."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, make_url

from scoti.errors import BadInput, Unavailable
from scoti.settings import Settings
from scoti.storage.migrate import migrate

if TYPE_CHECKING:
    from sqlalchemy.dialects.sqlite import Insert

DATABASE_FILE = "scoti.db"
_WAIT_SECONDS = 60


class Database:
    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(url) if self.is_sqlite else _postgresql_engine(url)

    def read(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one moment of the database."""
        if self.is_sqlite:
            return self._transaction()
        return self._transaction(isolation_level="REPEATABLE READ")

    def write(self) -> AbstractContextManager[Connection]:
        """A transaction that commits when the block ends.

        SQLite runs these one at a time. PostgreSQL does not: lock the rows that a decision rests
        on, with `with_for_update()`. Call no other service inside one.
        """
        return self._transaction(writes=True)

    def insert(self, table: Table) -> "Insert":
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        if self.is_sqlite:
            from sqlalchemy.dialects import sqlite

            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)  # type: ignore[return-value]

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, **options: Any) -> Iterator[Connection]:
        try:
            with (
                self.engine.connect() as connection,
                connection.execution_options(**options).begin(),
            ):
                yield connection
        except (exc.OperationalError, exc.InterfaceError) as error:
            raise Unavailable(f"The database cannot be used: {error.orig}") from error
        except exc.TimeoutError as error:
            raise Unavailable("The database has no free connection. Try again.") from error
        except exc.DataError as error:
            raise BadInput(f"A value cannot be stored: {error.orig}") from error


def open_database(settings: Settings) -> Database:
    """Connects, and brings the tables up to this release's version."""
    if settings.database_url:
        database = Database(_parse_url(settings.database_url.get_secret_value()))
    else:
        database = Database(
            URL.create("sqlite", database=str(settings.data_folder() / DATABASE_FILE))
        )
    migrate(database)
    return database


def _parse_url(text: str) -> URL:
    if not text.startswith(("sqlite:///", "postgres://", "postgresql://", "postgresql+psycopg://")):
        raise BadInput("SCOTI_DATABASE_URL must start with postgresql:// or sqlite:///.")
    return make_url(text)


def _postgresql_engine(url: URL) -> Engine:
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={"connect_timeout": 10},
    )


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(
        url,
        max_overflow=-1,
        hide_parameters=True,
        connect_args={"timeout": _WAIT_SECONDS, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        # The change to WAL fails at once, and does not wait, when two processes make it together.
        with FileLock(f"{url.database}.lock"):
            connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer that began as a reader cannot wait for the lock, so it takes it first.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine
