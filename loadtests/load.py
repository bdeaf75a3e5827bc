"""Runs a locust scenario headless, on loopback: `python -m loadtests.load mix`."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from loadtests.servers import scoti_server
from scoti.client import Client
from scoti.demo.scenes import write_scenes
from scoti.hosting import GROUND_SERVICES
from scoti.rpc.addresses import is_loopback
from scoti.settings import Settings

USERS = {
    "search": ["Searcher"],
    "captioning": ["CaptionCaller"],
    "annotation": ["Annotator"],
    "mix": ["Searcher", "CaptionCaller", "Annotator"],
}
Scenario = StrEnum("Scenario", list(USERS))


@dataclass(frozen=True)
class Calls:
    count: int
    errors: list[str]
    per_second: float
    median_ms: float
    p99_ms: float


def swarm(
    classes: Sequence[str],
    environment: Mapping[str, str],
    *,
    users: int,
    seconds: int,
    rate: float = 0,
) -> dict[str, Calls]:
    """What became of the calls to each RPC."""
    with tempfile.TemporaryDirectory(prefix="scoti-load-") as scratch:
        record = Path(scratch) / "calls.json"
        command = [
            *(sys.executable, "-m", "locust", "-f", Path(__file__).with_name("locustfile.py")),
            *("--headless", "--only-summary", "--stop-timeout=60", f"--run-time={seconds}"),
            *(f"--users={users}", f"--spawn-rate={users}", f"--rate={rate}", f"--calls={record}"),
            *classes,
        ]
        run = subprocess.run(
            command, env=os.environ | environment, capture_output=True, text=True, check=False
        )
        if "Traceback" in run.stderr or not record.exists():
            raise RuntimeError(f"locust failed:\n{run.stderr[-4000:]}")
        return {name: _summary(calls) for name, calls in json.loads(record.read_text()).items()}


def _summary(calls: list[tuple[float, float, str | None]]) -> Calls:
    starts, ends, errors = zip(*calls, strict=True)
    median, p99 = np.percentile(np.subtract(ends, starts) * 1000, [50, 99])
    per_second = len(calls) / (max(ends) - min(starts))
    return Calls(len(calls), list(filter(None, errors)), per_second, median, p99)


@contextmanager
def _scratch_deployment() -> Iterator[dict[str, str]]:
    for name in [name for name in os.environ if name.startswith("SCOTI_")]:
        if name != "SCOTI_ENCODER_FOLDER":
            del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="scoti-load-") as scratch:
        scenes, data = Path(scratch) / "scenes", Path(scratch) / "data"
        write_scenes(scenes, per_kind=4)
        environment = {"SCOTI_DATA": str(data), "SCOTI_WEB_LISTEN": "127.0.0.1:0"}
        with scoti_server("up", environment=environment) as address:
            with Client(address, settings=Settings(data=data)) as client:
                list(client.add([scenes]))
            yield environment | {"SCOTI_SERVER": address}


def main(
    scenario: Scenario,
    users: Annotated[int, typer.Option(min=1, max=100)] = 10,
    seconds: Annotated[int, typer.Option(min=1, max=3600)] = 20,
    rate: Annotated[float, typer.Option(min=0, help="Tasks a second. Default: flat out.")] = 0,
    existing: Annotated[
        bool,
        typer.Option(
            "--existing",
            help="Load the deployment on this machine that SCOTI_* variables name, in place of a "
            "scratch one. Annotators need an admin's token, and leave votes in its history.",
        ),
    ] = False,
) -> None:
    addresses = {Settings().address_of(service) for service in GROUND_SERVICES} - {None}
    if existing and not (addresses and all(map(is_loopback, addresses))):
        raise typer.BadParameter("--existing needs SCOTI_SERVER to be on this machine.")
    with nullcontext({}) if existing else _scratch_deployment() as environment:
        results = swarm(USERS[scenario], environment, users=users, seconds=seconds, rate=rate)
    print("| RPC | calls | failed | calls/s | median ms | p99 ms |\n|---|---|---|---|---|---|")
    for name, calls in sorted(results.items()):
        print(
            f"| {name} | {calls.count} | {len(calls.errors)} | {calls.per_second:.1f} "
            f"| {calls.median_ms:.1f} | {calls.p99_ms:.1f} |"
        )
    if errors := {error for calls in results.values() for error in calls.errors}:
        sys.exit("\n".join(errors))


if __name__ == "__main__":
    typer.run(main)
