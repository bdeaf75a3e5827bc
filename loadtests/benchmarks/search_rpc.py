"""Search over gRPC under locust, beside an empty RPC on the same server."""

from collections.abc import Iterator

from loadtests.benchmarks.archives import large_archive
from loadtests.benchmarks.bench import Bench, Result
from loadtests.load import Calls, swarm
from loadtests.servers import scoti_server

_USERS, _SECONDS = 8, 15


def run(bench: Bench) -> Iterator[Result]:
    environment = {"SCOTI_DATA": str(large_archive(bench).data)}
    with (
        scoti_server("serve", "archive", environment=environment) as archive,
        scoti_server(
            "serve", "scoring", environment=environment | {"SCOTI_ARCHIVE_ADDRESS": archive}
        ) as scoring,
    ):

        def measure(user: str, rate: float = 0) -> Calls:
            target = environment | {"SCOTI_SERVER": scoring}
            [calls] = swarm([user], target, users=_USERS, seconds=_SECONDS, rate=rate).values()
            if calls.errors:
                raise RuntimeError(f"{len(calls.errors)} calls failed: {calls.errors[0]}")
            return calls

        empty, full = measure("EmptyCaller"), measure("Searcher")
        half = measure("Searcher", rate=full.per_second / 2)
    work = f"`Search` over gRPC under locust, {bench.size:,} images"
    yield Result(work, full.per_second, "calls/s", "an empty RPC", empty.per_second, "0.5×")
    yield Result(
        "its p99 at half that load", half.p99_ms, "ms", "5 medians", 5 * half.median_ms, "1×"
    )
