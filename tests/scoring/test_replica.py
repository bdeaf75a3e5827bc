import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from scoti.hosting import Mode, host_services
from scoti.scoring.replica import snapshot_of
from scoti.storage.database import open_database
from scoti.terms.glossary import load_glossary
from tests.scoring.stocked import StockedArchive


@contextmanager
def running(settings, mode=Mode.COMMAND):
    with host_services(["archive", "scoring"], settings, mode) as services:
        database = open_database(settings)
        yield StockedArchive(services.client, database)
        database.close()


@pytest.fixture
def saved(settings):
    """The folder of a snapshot of twelve images, of which "image 11" is the best match."""
    with running(settings) as archive:
        for place in range(12):
            archive.add(f"image {place}", veins=place / 16)
        archive.search("veins")
    return settings.data / "index"


def test_a_server_follows_additions_captions_and_removals(settings):
    with running(settings, Mode.UP) as archive:
        assert archive.found("veins") == []
        archive.add("a", veins=0.9)
        archive.add("b", veins=0.5)
        assert archive.found("veins", min_sequence=archive.sequence()) == ["a", "b"]
        archive.accept("b", "veins")
        assert archive.found("veins", min_sequence=archive.sequence()) == ["b", "a"]
        archive.remove("b")
        assert archive.found("veins", min_sequence=archive.sequence()) == ["a"]


def test_the_next_command_adds_to_the_snapshot_and_does_not_build_it_again(settings, saved):
    [segment] = saved.glob("*.part")
    written = segment.stat().st_mtime_ns
    with running(settings) as archive:
        archive.add("later", veins=1)
        assert archive.found("veins")[:2] == ["later", "image 11"]
    assert segment.stat().st_mtime_ns == written
    assert snapshot_of(settings, load_glossary()).load().summary()["images"] == 13


def _flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[100] ^= 0xFF
    path.write_bytes(content)


HARMS = {
    "a changed column": lambda folder: _flip_a_byte(next(folder.glob("*.part"))),
    "a changed manifest": lambda folder: _flip_a_byte(folder / "manifest"),
    "an emptied segment": lambda folder: next(folder.glob("*.part")).write_bytes(b""),
    "a lost segment": lambda folder: next(folder.glob("*.part")).unlink(),
}


@pytest.mark.parametrize("mode", [Mode.COMMAND, Mode.UP])
@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_snapshot_is_built_again_with_a_warning(settings, saved, caplog, harm, mode):
    HARMS[harm](saved)
    with running(settings, mode) as archive:
        assert archive.found("veins", page_size=2) == ["image 11", "image 10"]
    assert "missing or damaged" in caplog.text
    caplog.clear()
    with running(settings) as archive:
        assert archive.found("veins")[0] == "image 11"
    assert "damaged" not in caplog.text


def test_a_snapshot_of_another_archive_is_not_believed(settings, saved, tmp_path):
    other = settings.model_copy(update={"data": tmp_path / "other"})
    shutil.copytree(saved, other.data / "index")
    with running(other) as archive:
        archive.add("only", veins=0.5)
        assert archive.found("veins") == ["only"]


def test_search_works_when_the_snapshot_cannot_be_written(settings, caplog):
    (settings.data_folder() / "index").write_text("a file, where the folder should be")
    with running(settings) as archive:
        archive.add("a", veins=0.5)
        assert archive.found("veins") == ["a"]
    assert "cannot be saved" in caplog.text


def test_commands_beside_a_server_all_end_with_the_index_that_a_rebuild_gives(settings):
    def command(worker):
        for turn in range(3):
            with running(settings) as archive:
                name = f"image {worker} {turn}"
                archive.add(name, veins=0.2 + worker / 5 + turn / 20)
                assert name in archive.found("veins")
                if turn == 1:
                    archive.remove(name)

    with running(settings, Mode.UP) as server, ThreadPoolExecutor(3) as pool:
        list(pool.map(command, range(3)))
        followed = server.search("veins", min_sequence=server.sequence()).matches
    with running(settings) as archive:
        loaded = archive.search("veins").matches
    shutil.rmtree(settings.data / "index")
    with running(settings) as archive:
        assert archive.search("veins").matches == followed == loaded
    assert len(followed) == 6
