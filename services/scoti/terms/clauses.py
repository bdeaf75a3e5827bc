"""The logic of a query, as alternatives of which each is a plain list of conditions."""

from collections.abc import Iterable
from dataclasses import dataclass

from scoti.errors import BadInput

MAX_CLAUSES = 256


@dataclass(frozen=True)
class Clause:
    """Holds where all `terms` do, no `negated` term does, and the caption has all `phrases`."""

    terms: tuple[str, ...] = ()
    negated: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    weight: float = 1.0  # multiplies the score

    def __str__(self) -> str:
        parts = [
            *self.terms,
            *(f"not {term}" for term in self.negated),
            *(f'"{phrase}"' for phrase in self.phrases),
        ]
        return " + ".join(parts) or "any image"


# An empty list stands for words that could not be used. They neither narrow nor widen a search.
Alternatives = list[Clause]


def any_of(parts: Iterable[Alternatives]) -> Alternatives:
    clauses = list(dict.fromkeys(clause for part in parts for clause in part))
    _check_count(len(clauses))
    return clauses


def all_of(parts: Iterable[Alternatives]) -> Alternatives:
    clauses: Alternatives = []
    for part in filter(None, parts):
        _check_count(len(clauses) * len(part))
        clauses = any_of([[_both(a, b) for a in clauses for b in part]]) if clauses else part
    return clauses


def none_of(clauses: Alternatives) -> Alternatives:
    """De Morgan's law: "without distant hills" is met by near hills and by a distant plain."""
    return all_of(
        [Clause(negated=(term,)) for term in clause.terms]
        + [Clause(terms=(term,)) for term in clause.negated]
        for clause in clauses
    )


def _both(a: Clause, b: Clause) -> Clause:
    return Clause(
        tuple(dict.fromkeys(a.terms + b.terms)),
        tuple(dict.fromkeys(a.negated + b.negated)),
        tuple(dict.fromkeys(a.phrases + b.phrases)),
        a.weight * b.weight,
    )


def _check_count(count: int) -> None:
    if count > MAX_CLAUSES:
        raise BadInput(
            f'The query has more than {MAX_CLAUSES} alternatives. Use fewer tasks or fewer "or".'
        )
