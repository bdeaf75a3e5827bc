import stat
import zipfile
from contextlib import closing

import pytest

from scoti.backup import back_up, restore
from scoti.errors import BadInput, Conflict
from scoti.settings import Settings
from scoti.storage.database import open_database
from scoti.storage.store import open_store
from scoti.v1.archive_pb2 import RemoveImagesRequest
from tests.archive.calls import accept, changes, get, read, status
from tests.waiting import wait_until


def save(settings, path):
    with closing(open_database(settings)) as database:
        back_up(database, open_store(settings), path)
    return path


def load(settings, path, replace=False):
    with closing(open_database(settings)) as database:
        restore(database, open_store(settings), path, path.parent, replace=replace)


def found(client):
    return {match.id: match.caption for match in client.search("rock", all=True).matches}


def test_a_running_system_goes_back_to_its_backup(deploy, any_stores, folder, scenes, tmp_path):
    client = deploy("archive", "captioning", "scoring", settings=any_stores).client
    ids = [result.image_id for result in client.add([folder])]
    accept(client, ids[0], "a meteorite")
    wait_until(lambda: found(client).get(ids[0]) == "a meteorite")
    before, preview = found(client), read(client, ids[0], "FORM_UNSPECIFIED")
    backup = save(any_stores, tmp_path / "backup.zip")
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600

    client.archive.RemoveImages(RemoveImagesRequest(ids=ids[:1]))
    list(client.add([scenes[4][0]]))
    with pytest.raises(Conflict, match="--replace"):
        load(any_stores, backup)
    load(any_stores, backup, replace=True)
    wait_until(lambda: found(client) == before)
    assert read(client, ids[0], "FORM_UNSPECIFIED") == preview


def test_a_laptops_backup_moves_to_any_back_end(deploy, any_stores, scenes, tmp_path):
    laptop = Settings(data=tmp_path / "laptop", listen="127.0.0.1:0")
    source = deploy("archive", "captioning", settings=laptop).client
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.write(scenes[0][0], "scene.jpg")
    [added] = source.add([tmp_path / "set.zip"])

    load(any_stores, save(laptop, tmp_path / "backup.zip"))
    client = deploy("archive", "captioning", settings=any_stores).client
    assert changes(client)[0].images == changes(source)[0].images
    assert read(client, added.image_id, "FORM_ORIGINAL") == scenes[0][0].read_bytes()
    [later] = client.add([scenes[1][0]])
    assert get(client, later.image_id).image.number > get(client, added.image_id).image.number


def test_a_damaged_backup_changes_nothing(deploy, settings, folder, tmp_path):
    client = deploy("archive", "captioning").client
    backup = save(settings, tmp_path / "backup.zip")
    list(client.add([folder]))
    whole = backup.read_bytes()
    for damaged in (whole[:-100], whole[:5000] + b"scratch" + whole[5007:]):
        backup.write_bytes(damaged)
        with pytest.raises(BadInput, match="not a whole SCOTI backup"):
            load(settings, backup, replace=True)
    assert status(client).images == 3
