"""What captioning needs from the thing that runs the networks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from scoti.models.version import ModelVersion

Pixels = NDArray[np.uint8]


class Outputs(NamedTuple):
    """The tensors of `scoti.models.export`, with one row for each view."""

    token_ids: NDArray[np.int64]
    term_probabilities: NDArray[np.float32]
    embedding: NDArray[np.float32]
    attention: NDArray[np.float32]
    familiarity: NDArray[np.float32]

    def rows(self, start: int, count: int) -> "Outputs":
        return Outputs._make(array[start : start + count] for array in self)

    @staticmethod
    def joined(parts: Sequence["Outputs"]) -> "Outputs":
        return Outputs._make(np.concatenate(arrays) for arrays in zip(*parts, strict=True))


Network = Callable[[Pixels], Outputs]


class Runner(Protocol):
    # The views in one call of a network, and the calls at once, that keep the hardware busy.
    batch_size: int
    workers: int

    def load(self, version: ModelVersion) -> Network: ...

    def close(self) -> None: ...
