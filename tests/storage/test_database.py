import importlib
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

import scoti
from scoti.errors import Conflict, NotFound
from scoti.storage.claims import claim, claims
from scoti.storage.database import open_database
from scoti.storage.schema import metadata
from scoti.storage.store import open_store


@pytest.fixture
def database(any_stores):
    with closing(open_database(any_stores)) as database:
        yield database


def test_the_migrations_make_the_tables_that_the_code_declares(database):
    for path in Path(scoti.__file__).parent.glob("*/tables.py"):
        importlib.import_module(f"scoti.{path.parent.name}.tables")
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_data_from_a_newer_release_is_refused_and_left_alone(database, any_stores):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer SCOTI"):
        open_database(any_stores)
    with database.read() as connection:
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == "9999"


def test_work_has_one_holder_at_a_time(database):
    with claim(database, "round") as first, claim(database, "round") as second:
        assert first and not second
    with claim(database, "round") as third:
        assert third


def test_a_dead_holders_work_is_taken_over_and_its_results_refused(database):
    with claim(database, "round", seconds=3600) as first:
        with database.write() as connection:
            connection.execute(claims.update().values(expires=0))
        with claim(database, "round") as second:
            assert second
            with pytest.raises(Conflict), database.write() as connection:
                first.renew(connection)


def test_the_store_lists_only_whole_folder_names(any_stores):
    store = open_store(any_stores)
    store.put("models/v1/a", b"one")
    store.put("models/v10/a", b"ten")
    assert list(store.keys("models/v1")) == ["models/v1/a"]
    assert store.get("models/v10/a") == b"ten"
    store.delete("models/v10/a")
    store.delete("models/v10/a")
    with pytest.raises(NotFound):
        store.get("models/v10/a")
