"""Faults that pass. Each must give a clear error, and then recovery with no restart."""

import errno
import os
import subprocess

import psycopg
import pytest

from scoti.errors import ScotiError, Unavailable
from scoti.models.version import WEIGHTS
from scoti.settings import Settings
from scoti.v1.archive_pb2 import AddResult, SetLiveModelRequest
from tests.archive.calls import accept, read, status, store_another_version
from tests.waiting import wait_until


def captions(client):
    return [match.caption for match in client.search("rock", limit=100, all=True).matches]


@pytest.fixture
def small_disk(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can mount the small disk that this fills")
    disk = tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", disk], check=True)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.stack
def test_a_full_disk_is_named_and_loses_nothing(small_disk, deploy, scenes):
    settings = Settings(data=small_disk / "data", listen="127.0.0.1:0")
    client = deploy("archive", "captioning", "scoring", settings=settings).client
    [first] = client.add(scenes[0][0])
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        (small_disk / "filler").write_bytes(bytes(2**26))

    with pytest.raises(Unavailable, match="No space left"):
        list(client.add(scenes[1][0]))
    with pytest.raises(Unavailable, match="disk is full"):
        accept(client, first.image_id, "a meteorite")
    assert len(captions(client)) == 1

    (small_disk / "filler").unlink()
    [second] = client.add(scenes[1][0])
    assert second.outcome == AddResult.OUTCOME_ADDED
    assert read(client, second.image_id, "FORM_UNSPECIFIED").endswith(b"\xff\xd9")
    assert len(captions(client)) == 2


@pytest.mark.stack
def test_a_database_that_goes_away_and_comes_back(postgres, deploy, settings, folder):
    url = postgres.new_database()
    name = url.rpartition("/")[2]
    settings = Settings(**settings.model_dump() | {"database_url": url})
    running = deploy("archive", "captioning", "scoring", settings=settings)
    first, *_ = running.client.add(folder)
    assert len(captions(running.client)) == 3

    with psycopg.connect(postgres.url("postgres"), autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = %s",
            [name],
        )
        with pytest.raises(Unavailable, match="The database cannot be used"):
            accept(running.client, first.image_id, "a meteorite")
        assert len(captions(running.client)) == 3
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    accept(running.client, first.image_id, "a meteorite")
    wait_until(lambda: "a meteorite" in captions(running.client))


@pytest.mark.slow
def test_a_damaged_model_is_refused_until_it_is_mended(deploy, settings, folder):
    client = deploy("archive", "captioning").client
    store_another_version(settings, "second")
    weights = settings.data / "store" / "models" / "second" / WEIGHTS
    whole = weights.read_bytes()
    weights.write_bytes(whole[:1000])
    with pytest.raises(ScotiError, match=WEIGHTS):
        client.archive.SetLiveModel(SetLiveModelRequest(version="second"))
    assert {result.outcome for result in client.add(folder)} == {AddResult.OUTCOME_ADDED}

    weights.write_bytes(whole)
    client.archive.SetLiveModel(SetLiveModelRequest(version="second"))
    wait_until(lambda: status(client).images_by_version == {"second": 3})
