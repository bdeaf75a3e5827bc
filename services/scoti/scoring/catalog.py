"""The index at one moment, with what it holds."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from scoti._scorer import Index


@dataclass(frozen=True)
class Summary:
    images: int
    newest: int
    sols: tuple[int, int] | None
    # For each term, the images where it is likely and those that have a probability for it.
    terms: dict[str, tuple[int, int]]
    missions: dict[str, int]
    cameras: dict[str, int]
    model_versions: dict[str, int]
    spaces: dict[str, int]


@dataclass(frozen=True)
class Catalog:
    index: Index

    @cached_property
    def summary(self) -> Summary:
        return Summary(**self.index.summary())

    @cached_property
    def known_terms(self) -> frozenset[str]:
        return frozenset(self.summary.terms)

    @cached_property
    def barely_known(self) -> frozenset[str]:
        """Terms that most images have no probability for, such as a word from one caption."""
        summary = self.summary
        return frozenset(t for t, (_, known) in summary.terms.items() if 2 * known < summary.images)

    @cached_property
    def shares(self) -> dict[str, float]:
        summary = self.summary
        return {term: likely / summary.images for term, (likely, _) in summary.terms.items()}

    @cached_property
    def model_versions(self) -> list[str]:
        return [version for version, _ in most_first(self.summary.model_versions.items())]


def most_first(counts: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    return sorted(counts, key=lambda count: -count[1])
