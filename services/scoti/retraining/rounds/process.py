"""Runs a round in a process of its own, at a low priority.

Training then holds no lock that a search waits for, and all of its memory is given back. The two
processes exchange pickles over private pipes, which nothing from outside can write to.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from scoti.errors import BadInput, NotFound, ScotiError
from scoti.retraining.rounds.material import Material
from scoti.retraining.rounds.records import Interrupted
from scoti.retraining.rounds.verdict import Verdict
from scoti.v1.image_pb2 import ImageViews


@dataclass(frozen=True)
class Job:
    name: str
    parent: Path
    material: Material
    glossary: Path | None
    features: Path
    destination: Path


@dataclass(frozen=True)
class Progress:
    step: str
    done: float


@dataclass(frozen=True)
class ViewsWanted:
    """Answered with the views, or with the error that says why the image has none."""

    image_id: str


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def run_in_subprocess(
    job: Job,
    read_views: Callable[[str], ImageViews],
    report: Callable[[str, float], None],
    stopping: threading.Event,
) -> Verdict:
    """The worker is stopped when a callback raises, or when `stopping` is set."""
    # -P keeps the current folder off the module path. Its own group keeps Ctrl-C from it.
    command = [sys.executable, "-P", "-m", "scoti.retraining.rounds.worker"]
    # Threads that spin while they wait for each other crawl on cores that are shared.
    env = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ}
    worker = subprocess.Popen(
        command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
    )

    def stop_with_the_host() -> None:
        while worker.poll() is None:
            if stopping.wait(0.2):
                worker.kill()
                return

    threading.Thread(target=stop_with_the_host, daemon=True).start()
    # Leaving `with worker` flushes a pipe, which fails if the worker is dead.
    with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError), worker:
        try:
            return _converse(worker, job, read_views, report)
        finally:
            worker.kill()
    if stopping.is_set():
        raise Interrupted
    raise ScotiError(
        "The training process died. See the retraining service's log, and check its memory."
    )


def _converse(
    worker: "subprocess.Popen[bytes]",
    job: Job,
    read_views: Callable[[str], ImageViews],
    report: Callable[[str, float], None],
) -> Verdict:
    assert worker.stdin and worker.stdout
    send(worker.stdin, job)
    while True:
        match pickle.load(worker.stdout):
            case Progress(step, done):
                report(step, done)
            case ViewsWanted(image_id):
                try:
                    send(worker.stdin, read_views(image_id))
                except (BadInput, NotFound) as error:
                    send(worker.stdin, error)
            case Verdict() as verdict:
                return verdict
            case Exception() as error:
                raise error
