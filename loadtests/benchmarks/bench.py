"""What every benchmark is given, and what it gives back."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Bench:
    # Pictures for the real model. Large archives are its outputs with noise added.
    images: Path
    # Archives are built here, and used again by a later run.
    work: Path
    size: int
    largest_size: int


@dataclass(frozen=True)
class Result:
    work: str
    ours: float
    # A rate ends in "/s", and more of it is better. Of any other unit, less is better.
    unit: str
    peer_name: str = ""
    peer: float | None = None
    goal: str = ""

    @property
    def ratio(self) -> float | None:
        if self.peer is None:
            return None
        return self.ours / self.peer if self.unit.endswith("/s") else self.peer / self.ours


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several runs, which is the one that other processes disturbed least."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@contextmanager
def one_core() -> Iterator[None]:
    """Holds this thread, and any that it starts, to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
