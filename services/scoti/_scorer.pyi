from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from scoti.scoring.rows import Row

__all__ = [
    "LIKELY",
    "PUBLISHED_WEIGHTS",
    "SIGNATURE_BYTES",
    "DamagedIndex",
    "Index",
    "Ranker",
    "Snapshot",
    "log_bleu",
    "plan_downlink",
    "sign_embeddings",
    "tokenize",
]

PUBLISHED_WEIGHTS: tuple[float, float, float, float]

def tokenize(text: str) -> list[str]: ...
def log_bleu(
    captions: Iterable[str], tasks: Sequence[str], weights: Sequence[float], smoothed: bool
) -> NDArray[np.float64]: ...

# Terms with whether each is negated, phrases, the wording that breaks near ties, and a weight.
_Clause: TypeAlias = tuple[Sequence[tuple[str, bool]], Sequence[str], str, float]

@final
class Ranker:
    @staticmethod
    def terms(clauses: Sequence[_Clause]) -> Ranker: ...
    @staticmethod
    def bleu(tasks: Sequence[str], smoothed: bool) -> Ranker: ...
    def score(
        self, terms: Sequence[str], probabilities: NDArray[np.float32], captions: Sequence[str]
    ) -> NDArray[np.float32]: ...

# Missions, cameras, the first and last sol, and the first and last image number.
_Filter: TypeAlias = tuple[
    list[str] | None, list[str] | None, tuple[int, int] | None, tuple[int, int]
]
# An image's rank: familiar, score, place, follows and number.
_Cursor: TypeAlias = tuple[bool, float, int, bool, int]
# The last image of the page before, the size, and whether to fold near-identical frames.
_Paging: TypeAlias = tuple[_Cursor | None, int, bool]
# Groups of images, each its payload, score and probabilities; then where the next page starts.
_Found: TypeAlias = tuple[list[list[tuple[bytes, float, list[float]]]], _Cursor | None]

class DamagedIndex(Exception): ...

@final
class Index:
    """Immutable: each change gives a new index that shares the old one's files."""

    def __new__(cls) -> Index: ...
    @property
    def feed(self) -> str: ...
    @property
    def sequence(self) -> int: ...
    @property
    def taught(self) -> list[str]: ...
    def at(self, feed: str, sequence: int) -> Index: ...
    def with_rows(self, terms: Sequence[str], space: str, rows: Sequence[Row]) -> Index: ...
    def without_images(self, numbers: Sequence[int]) -> Index: ...
    def with_term(
        self,
        term: str,
        space: str,
        weights: Sequence[float],
        bias: float,
        examples: Mapping[int, bool],
    ) -> Index: ...
    def without_term(self, term: str) -> Index: ...
    def compacted(self) -> Index: ...
    def summary(self) -> dict[str, Any]: ...
    def space_of(self, number: int) -> str | None: ...
    def search(
        self, ranker: Ranker, terms: Sequence[str], filter: _Filter, all: bool, paging: _Paging
    ) -> _Found: ...
    def similar(self, number: int, filter: _Filter, paging: _Paging) -> _Found: ...
    def uncertain(self, term: str, paging: _Paging) -> _Found: ...

@final
class Snapshot:
    def __new__(cls, folder: Path, recipe: str) -> Snapshot: ...
    def load(self) -> Index: ...
    def save(self, index: Index) -> Index:
        """Gives what is then on disk, which may be another process's newer index."""

    def delete(self) -> None: ...

SIGNATURE_BYTES: int
LIKELY: float

# Image, cause, task, tasks served, freshness and most alike image.
_Verdict: TypeAlias = tuple[int, int, int | None, list[int], float, int | None]

def sign_embeddings(embeddings: NDArray[np.float32]) -> NDArray[np.uint8]: ...
def plan_downlink(
    bits: NDArray[np.uint64],
    must_send: NDArray[np.bool_],
    flawed: NDArray[np.bool_],
    scores: NDArray[np.float32],
    signatures: NDArray[np.uint8],
    speckles: NDArray[np.uint8],
    probabilities: NDArray[np.float32],
    tasks: Sequence[tuple[float, int, float]],
    budget: int,
    novelty_bits: int,
    repeat_cosine: float,
    explained: int,
) -> tuple[list[_Verdict], list[_Verdict]]: ...
