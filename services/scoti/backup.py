"""A backup is one zip file: the records as an SQLite database, and every blob of the store.

The form is the same for every back end, so a backup also moves an archive from one to another.
"""

import os
import secrets
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, MetaData, Table, func, select

from scoti.archive.tables import state, versions
from scoti.errors import BadInput, Conflict, NotFound
from scoti.storage.claims import claims
from scoti.storage.database import DATABASE_FILE, Database
from scoti.storage.migrate import migrate
from scoti.storage.store import STORE_FOLDER, Store

_ROWS_AT_ONCE = 1000


def back_up(database: Database, store: Store, destination: Path) -> None:
    if destination.exists():
        raise Conflict(f"{destination} exists already. Choose a new name.")
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".scoti-") as folder:
        records, blob, draft = (Path(folder, name) for name in (DATABASE_FILE, "blob", "draft"))
        # Records first: a blob is stored before the row that names it, so none can be missed.
        with _opened(records) as copy, database.read() as source, copy.write() as target:
            _copy_tables(source, target)
        with zipfile.ZipFile(draft, "w") as backup:
            backup.write(records, DATABASE_FILE)
            for key in store.keys(""):
                with suppress(NotFound):
                    store.download(key, blob)
                    backup.write(blob, f"{STORE_FOLDER}/{key}")
        # It holds password hashes.
        draft.chmod(0o600)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.rename(destination)


def restore(
    database: Database, store: Store, source: Path, scratch: Path, *, replace: bool
) -> None:
    """Running services go from the old records to the restored ones in one step."""
    with database.read() as connection:
        held = connection.scalar(select(func.sum(versions.c.images)))
    if held and not replace:
        raise Conflict(
            f"The archive here holds {held:,} images, which a restore would replace. "
            "Choose an empty data folder, or add --replace."
        )
    with (
        _checked(source) as backup,
        tempfile.TemporaryDirectory(dir=scratch) as folder,
        _opened(Path(backup.extract(DATABASE_FILE, folder))) as copy,
    ):
        for name in backup.namelist():
            if name.startswith(f"{STORE_FOLDER}/") and not name.endswith("/"):
                blob = Path(backup.extract(name, folder))
                store.put(name.removeprefix(f"{STORE_FOLDER}/"), blob)
                blob.unlink()
        with copy.read() as records, database.write() as target:
            _copy_tables(records, target)
            # Sequence numbers have gone back, so followers must start again.
            target.execute(state.update().values(feed_id=secrets.token_hex(8)))


@contextmanager
def _checked(path: Path) -> Iterator[zipfile.ZipFile]:
    refusal = BadInput(f"{path}: not a whole SCOTI backup. Nothing was changed.")
    try:
        backup = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise refusal from None
    with backup:
        if DATABASE_FILE not in backup.namelist() or backup.testzip():
            raise refusal
        yield backup


@contextmanager
def _opened(path: Path) -> Iterator[Database]:
    with closing(Database(URL.create("sqlite", database=str(path)))) as database:
        migrate(database)
        yield database


def _copy_tables(source: Connection, target: Connection) -> None:
    theirs, ours = _tables(source), _tables(target)
    for table in reversed(ours.values()):
        target.execute(table.delete())
    for name, table in ours.items():
        rows = source.execute(select(theirs[name]).execution_options(yield_per=_ROWS_AT_ONCE))
        for part in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in part])
        counter = table.autoincrement_column
        if counter is not None and target.dialect.name == "postgresql":
            sequence = func.pg_get_serial_sequence(name, counter.name)
            target.execute(select(func.setval(sequence, func.greatest(func.max(counter), 1))))


def _tables(connection: Connection) -> dict[str, Table]:
    found = MetaData()
    found.reflect(connection)
    left_out = ("alembic_version", claims.name)
    return {table.name: table for table in found.sorted_tables if table.name not in left_out}
