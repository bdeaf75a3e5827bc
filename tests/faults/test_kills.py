"""SIGKILL at seeded moments. `KILLS=200 uv run pytest -m slow tests/faults` is the long run."""

import itertools
import os
import random
import shutil
import sys
import threading
import time
from contextlib import closing, contextmanager

import pytest

from scoti import Client
from scoti.errors import ScotiError
from scoti.hosting import GROUND_SERVICES, host_services
from scoti.storage.claims import claims
from scoti.storage.database import open_database
from tests.archive.calls import status
from tests.faults import workloads
from tests.retraining.archives import add_copy
from tests.stack.programs import Process, free_port
from tests.waiting import wait_until

KILLS = int(os.environ.get("KILLS", 6))


@contextmanager
def scoti_up(settings, log):
    address = f"127.0.0.1:{free_port()}"
    options = ["--data", settings.data, "--listen", address, "--web-listen", "127.0.0.1:0"]
    log.write_text("")
    with (
        Process([sys.executable, "-m", "scoti", "up", *options], log) as process,
        Client(address, settings=settings) as client,
    ):
        process.wait_until(lambda: "SCOTI is up" in log.read_text(), "it is up")
        yield process, client


def kill_during(work, seconds, process, client):
    """Lets the work go through once, and kills the server that long into the next rounds."""
    went_through, killed, failures = threading.Event(), threading.Event(), []

    def keep_working():
        try:
            while True:
                work.step(client)
                went_through.set()
        except Exception as failure:
            if not (killed.is_set() and isinstance(failure, ScotiError)):
                failures.append(failure)
            went_through.set()

    worker = threading.Thread(target=keep_working, daemon=True)
    worker.start()
    assert went_through.wait(300)
    time.sleep(seconds)
    killed.set()
    process.kill()
    worker.join()
    assert not failures


def ranking(settings):
    with host_services(["archive", "scoring"], settings) as running:
        matches = running.client.search("bedrock with veins", limit=10**6, all=True).matches
        assert len(matches) == status(running.client).images
        return list(matches)


@pytest.mark.slow
@pytest.mark.timeout(600 + 60 * KILLS)
def test_nothing_that_was_acknowledged_is_lost_or_doubled(settings, scenes, tmp_path):
    with host_services(GROUND_SERVICES, settings) as running:
        ids = [result.image_id for result in running.client.add([path for path, _ in scenes])]
        versions = status(running.client).live_version, add_copy(running.client, tmp_path / "other")
    voting, importing = workloads.Voting(ids[:1]), workloads.Importing(ids[1:])
    # Each kind of work, and the longest that it runs before the kill.
    kinds = [
        (workloads.Adding(scenes[0][0], tmp_path), 0.3),
        (voting, 0.3),
        (importing, 0.3),
        (workloads.Swapping(*versions), 1.5),
        (workloads.Downlinking(), 1),
        (workloads.Retraining(), 8),
    ]
    moments = random.Random(0)
    for work, longest in itertools.islice(itertools.cycle(kinds), KILLS):
        with scoti_up(settings, tmp_path / "log") as (process, client):
            kill_during(work, moments.uniform(0, longest), process, client)
        # As if the dead process's claims had had their half minute to run out.
        with closing(open_database(settings)) as database, database.write() as connection:
            connection.execute(claims.update().values(expires=0))

        with host_services(GROUND_SERVICES, settings) as running:
            for kind, _ in kinds:
                kind.check(running.client)
        from_the_snapshot = ranking(settings)
        shutil.rmtree(settings.data / "index")
        assert ranking(settings) == from_the_snapshot

    with scoti_up(settings, tmp_path / "log") as (_, client):
        for work in (voting, importing):
            wait_until(lambda work=work: work.has_reached_the_archive(client), "captions arrive")
