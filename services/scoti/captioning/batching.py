"""A bounded queue that cuts and joins callers' views into batches."""

import bisect
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from prometheus_client import Counter, Gauge

from scoti.captioning.runner import Network, Outputs, Pixels
from scoti.errors import Overloaded, Unavailable

_WAITING = Gauge("scoti_captioning_waiting_views", "Views that wait for the model")
_VIEWS = Counter("scoti_captioning_views", "Views that the model has been run on")
_BATCHES = Counter("scoti_captioning_batches", "Batches that the model has been run on")


@dataclass(eq=False)
class _Job:
    network: Network
    pixels: Pixels
    # How many views will have been served when it is done, were it served alone. Serving by this
    # lets one picture overtake a bulk call, and starves nobody.
    turn: int
    future: Future[Outputs] = field(default_factory=Future)
    taken: int = 0
    parts: dict[int, Outputs] = field(default_factory=dict)


# A job, with the first row and the number of rows that one batch holds of it.
_Share = tuple[_Job, int, int]


class Batcher:
    def __init__(self, *, batch_size: int, workers: int, capacity: int) -> None:
        self._batch_size = batch_size
        self._capacity = capacity
        self._jobs: list[_Job] = []
        self._served = 0
        self._closed = False
        self._changed = threading.Condition()
        self._workers = [
            threading.Thread(target=self._work, name="captioning", daemon=True)
            for _ in range(workers)
        ]
        for worker in self._workers:
            worker.start()

    def submit(self, network: Network, pixels: Pixels, *, wait: bool = False) -> Future[Outputs]:
        """A full queue raises Overloaded, unless `wait`. Cancelling the future drops the work."""
        with self._changed:
            # An empty queue takes a job of any size, or a large one could never be served.
            while (waiting := self._waiting()) and waiting + len(pixels) > self._capacity:
                if not wait:
                    raise Overloaded(
                        f"Captioning has {waiting} views waiting, and no room for {len(pixels)} "
                        "more. Try again in a few seconds, or add replicas."
                    )
                self._changed.wait()
            if self._closed:
                raise Unavailable("Captioning is stopping. Try again.")
            job = _Job(network, pixels, turn=self._served + len(pixels))
            bisect.insort(self._jobs, job, key=lambda job: job.turn)
            self._announce()
        return job.future

    def close(self) -> None:
        with self._changed:
            self._closed = True
            dropped, self._jobs = self._jobs, []
            self._announce()
        for job in dropped:
            _fail(job, Unavailable("Captioning is stopping. Try again."))
        for worker in self._workers:
            worker.join()

    def _waiting(self) -> int:
        self._jobs = [
            job for job in self._jobs if job.taken < len(job.pixels) and not job.future.done()
        ]
        return sum(len(job.pixels) - job.taken for job in self._jobs)

    def _announce(self) -> None:
        _WAITING.set(self._waiting())
        self._changed.notify_all()

    def _work(self) -> None:
        while batch := self._take_batch():
            try:
                self._run(batch)
            except Exception as error:
                for job, _, _ in batch:
                    _fail(job, error)

    def _take_batch(self) -> list[_Share]:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._waiting())
            batch, room = [], self._batch_size
            for job in self._jobs:
                if room and job.network is self._jobs[0].network:
                    count = min(room, len(job.pixels) - job.taken)
                    batch.append((job, job.taken, count))
                    job.taken += count
                    room -= count
            self._served += self._batch_size - room
            self._announce()
            return batch

    def _run(self, batch: list[_Share]) -> None:
        pixels = np.concatenate([job.pixels[first : first + count] for job, first, count in batch])
        outputs = batch[0][0].network(pixels)
        _BATCHES.inc()
        _VIEWS.inc(len(pixels))
        row = 0
        for job, first, count in batch:
            with self._changed:
                job.parts[first] = outputs.rows(row, count)
                done = sum(len(part.token_ids) for part in job.parts.values()) == len(job.pixels)
            row += count
            if done:
                with suppress(InvalidStateError):
                    parts = [job.parts[first] for first in sorted(job.parts)]
                    job.future.set_result(Outputs.joined(parts))


def _fail(job: _Job, error: Exception) -> None:
    with suppress(InvalidStateError):
        job.future.set_exception(error)
