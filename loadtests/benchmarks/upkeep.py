"""How soon a large archive answers: after a cold start, a change and a lesson."""

import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from loadtests.benchmarks.archives import insert, large_archive
from loadtests.benchmarks.bench import Bench, Result, best_seconds
from loadtests.benchmarks.outputs import batches, real_outputs
from scoti.client import Client
from scoti.hosting import Mode, host_services
from scoti.settings import Settings
from scoti.storage.database import open_database
from scoti.v1 import archive_pb2 as archive
from scoti.v1.image_pb2 import AcceptedCaption, TermExample
from scoti.v1.scoring_pb2 import SearchRequest

_CHANGES = 20
_START_A_REPLICA = """
import sys
from scoti.hosting import Mode, host_services
from scoti.settings import Settings
settings = Settings(data=sys.argv[1], listen="127.0.0.1:0")
with host_services(["scoring", "archive"], settings, Mode.UP):
    print("ready", flush=True)
"""


def run(bench: Bench) -> Iterator[Result]:
    settings = large_archive(bench)
    at = f"at {bench.size:,} images"

    def command(*arguments: str) -> float:
        line = [sys.executable, "-m", "scoti", *arguments]
        return best_seconds(partial(subprocess.run, line, check=True, capture_output=True), 5)

    yield Result("`scoti --help`", command("--help"), "s", goal="0.3 s")
    cold = command("search", "sedimentary bedrock with veins", "--data", str(settings.data))
    yield Result(f"`scoti search` in a new process, {at}", cold, "s", goal="1 s")
    ready = min(_seconds_until_ready(settings) for _ in range(3))
    yield Result(f"a scoring replica is ready, {at}", ready, "s", goal="5 s")

    with host_services(["scoring", "archive"], settings, Mode.UP) as running:
        slowest = max(_change_seconds(bench, settings, running.client))
        work = f"a new image or caption is searchable, slowest of {2 * _CHANGES}, {at}"
        yield Result(work, slowest, "s", goal="1 s")
        yield Result(f"a taught term is searchable, {at}", _teaching_seconds(running.client), "s")


def _seconds_until_ready(settings: Settings) -> float:
    start = time.perf_counter()
    line = [sys.executable, "-c", _START_A_REPLICA, str(settings.data)]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as replica:
        assert replica.stdout and replica.stdout.readline() == b"ready\n"
        return time.perf_counter() - start


def _change_seconds(bench: Bench, settings: Settings, client: Client) -> Iterator[float]:
    def until_found(query: str, image_id: str) -> float:
        start = time.perf_counter()
        while image_id not in [match.id for match in client.search(query, all=True).matches]:
            time.sleep(0.01)
        return time.perf_counter() - start

    database = open_database(settings)
    for batch in batches(bench, _CHANGES, 1, embedded=True):
        new = replace(batch, first_number=bench.size + batch.first_number, sols=[9999])
        image_id = f"{new.first_number:032x}"
        insert(database, real_outputs(bench)[0], new)
        yield until_found("sol:9999", image_id)
        captions = {image_id: AcceptedCaption(text="bedrock with a meteorite")}
        request = archive.SetAcceptedCaptionsRequest(captions=captions)
        client.archive.SetAcceptedCaptions(iter([request]))
        yield until_found('"with a meteorite"', image_id)
        client.archive.RemoveImages(archive.RemoveImagesRequest(ids=[image_id]))
    database.close()


def _teaching_seconds(client: Client) -> float:
    shown = client.search("veins", limit=5).matches
    examples = [TermExample(image_id=match.id, shows_term=True) for match in shown]
    start = time.perf_counter()
    taught = client.archive.TeachTerm(archive.TeachTermRequest(term="gypsum", examples=examples))
    found = client.scoring.Search(SearchRequest(query="gypsum", min_sequence=taught.sequence))
    seconds = time.perf_counter() - start
    client.archive.ForgetTerm(archive.ForgetTermRequest(term="gypsum"))
    assert found.terms == ["gypsum"]
    return seconds
