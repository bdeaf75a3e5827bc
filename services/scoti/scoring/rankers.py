"""The three rankers, for the index and for candidates that are in no archive."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

from scoti import _scorer
from scoti.terms.clauses import Clause
from scoti.terms.query import Query

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


class Ranker(StrEnum):
    TERMS = "terms"
    BLEU = "bleu"
    BLEU_SMOOTHED = "bleu-smoothed"


def compile_query(
    query: Query, ranker: Ranker, shares: Mapping[str, float] | None = None
) -> _scorer.Ranker:
    """`shares` says how much of an archive shows each term, so that a scan can stop sooner."""
    if ranker != Ranker.TERMS:
        return _scorer.Ranker.bleu(query.tasks, smoothed=ranker == Ranker.BLEU_SMOOTHED)
    return _scorer.Ranker.terms(
        [
            (
                _rarest_first(clause, shares or {}),
                clause.phrases,
                _wording(clause, query.wordings),
                clause.weight,
            )
            for clause in query.clauses
        ]
    )


def score_candidates(
    query: Query,
    ranker: Ranker | str,
    *,
    terms: Sequence[str],
    probabilities: "ArrayLike",
    captions: Sequence[str],
) -> "NDArray[np.float32]":
    """The scores that a search gives. `probabilities` has a row a caption and a column a term.

    The query's filters on metadata are left to the caller.
    """
    # A search from the command line starts sooner without NumPy.
    import numpy as np

    table = np.asarray(probabilities, dtype=np.float32).reshape(len(captions), len(terms))
    return compile_query(query, Ranker(ranker)).score(terms, table, captions)


def _rarest_first(clause: Clause, shares: Mapping[str, float]) -> list[tuple[str, bool]]:
    factors = [(shares.get(term, 0), term, False) for term in clause.terms]
    factors += [(1 - shares.get(term, 0), term, True) for term in clause.negated]
    return [(term, negated) for _, term, negated in sorted(factors)]


def _wording(clause: Clause, wordings: Sequence[str]) -> str:
    """The task that the clause came from, if it has terms to relate."""
    if len(clause.terms) < 2:
        return ""
    return max(wordings, key=lambda text: (sum(t in text for t in clause.terms), -len(text)))
