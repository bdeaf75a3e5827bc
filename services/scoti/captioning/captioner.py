"""Captions pictures with any model version. It needs no server."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Self

import numpy as np

from scoti.captioning.batching import Batcher
from scoti.captioning.description import Description, describe
from scoti.captioning.runner import Network, Outputs, Runner
from scoti.captioning.settings import CaptioningSettings
from scoti.errors import BadInput
from scoti.images.views import VIEW_SIDE, Views
from scoti.models.version import ModelVersion

if TYPE_CHECKING:
    from scoti.storage.store import Store

# The live version, the one before it, and one on trial.
_LOADED_VERSIONS = 3


@dataclass(frozen=True)
class Pending:
    """Pictures that are in the queue."""

    version: ModelVersion
    pictures: Sequence[Views]
    outputs: Future[Outputs]

    def descriptions(self) -> list[Description]:
        """Waits for them."""
        outputs = self.outputs.result()
        starts = accumulate((len(views.boxes) for views in self.pictures), initial=0)
        return [
            describe(self.version, outputs.rows(start, len(views.boxes)), views.boxes)
            for views, start in zip(self.pictures, starts, strict=False)
        ]


class Captioner:
    """Any number of threads may call it, and their pictures share batches.

    It runs on Triton if the settings give an address. `open_store` then gives the store through
    which Triton's publishers are asked for a version.
    """

    def __init__(
        self,
        settings: CaptioningSettings | None = None,
        open_store: Callable[[], "Store"] | None = None,
    ) -> None:
        self._settings = settings or CaptioningSettings()
        self._open_store = open_store
        self._started: tuple[Runner, Batcher] | None = None
        self._networks: OrderedDict[str, Network] = OrderedDict()
        self._loading: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()

    def describe(self, version: ModelVersion, pictures: Sequence[Views]) -> list[Description]:
        """Waits for room in the queue, and then for the answer."""
        return self.submit(version, pictures, wait=True).descriptions() if pictures else []

    def submit(
        self, version: ModelVersion, pictures: Sequence[Views], *, wait: bool = False
    ) -> Pending:
        """A full queue raises Overloaded, unless `wait`."""
        runner, batcher = self._start()
        pixels = np.concatenate([views.pixels for views in pictures])
        outputs = batcher.submit(self._network(runner, version), pixels, wait=wait)
        return Pending(version, pictures, outputs)

    def prepare(self, version: ModelVersion) -> None:
        """Loads a version and runs it once, so that one which cannot run fails here."""
        blank = np.zeros((1, VIEW_SIDE, VIEW_SIDE, 3), np.uint8)
        self.describe(version, [Views(blank, np.array([[0, 0, 1, 1]], np.float32))])

    def close(self) -> None:
        if self._started:
            runner, batcher = self._started
            runner.close()
            batcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> tuple[Runner, Batcher]:
        with self._lock:
            if self._started is None:
                runner = self._open_runner()
                batcher = Batcher(
                    batch_size=runner.batch_size,
                    workers=self._settings.captioning_workers or runner.workers,
                    capacity=self._settings.captioning_queue,
                )
                self._started = runner, batcher
            return self._started

    def _open_runner(self) -> Runner:
        if self._settings.triton_address and self._open_store:
            from scoti.captioning.triton.runner import TritonRunner

            return TritonRunner(self._settings.triton_address, self._open_store())
        try:
            from scoti.captioning.in_process import InProcessRunner
        except ModuleNotFoundError as error:
            raise BadInput(
                f"Captioning in this process needs {error.name}, which is not installed. "
                "Install it, or set SCOTI_TRITON_ADDRESS."
            ) from error
        return InProcessRunner(self._settings)

    def _network(self, runner: Runner, version: ModelVersion) -> Network:
        with self._lock:
            loading = self._loading[version.digest]
        # A lock for each version, so that the live one answers while the next one loads.
        with loading:
            network = self._networks.get(version.digest) or runner.load(version)
            with self._lock:
                self._networks[version.digest] = network
                self._networks.move_to_end(version.digest)
                if len(self._networks) > _LOADED_VERSIONS:
                    self._networks.popitem(last=False)
        return network
