"""Each frame's score for each task. No task's scores depend on any other task."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from scoti.downlink.frames import Flaw, Frame, pack, unpack
from scoti.errors import BadInput
from scoti.scoring.rankers import Ranker, score_candidates
from scoti.scoring.selection import meant_by
from scoti.terms.captions import caption_terms
from scoti.terms.glossary import Glossary
from scoti.terms.query import Query

# A bound on what one call may make a server hold.
MAX_PROBABILITIES = 200_000_000
# A frame with less than this for a term that a clause needs is given 0 without being scored.
_HOPELESS = 0.02
_WORTH = {Flaw.NONE: 1.0, Flaw.ARTIFACT: 1.0, Flaw.PARTLY_MISSING: 0.5}


def task_scores(
    frames: Sequence[Frame], terms: Sequence[str], queries: Sequence[Query], glossary: Glossary
) -> NDArray[np.float32]:
    """What a search would give, with a row for each frame and a column for each query."""
    table = unpack([frame.probabilities for frame in frames], len(terms))
    hopeful = dict(zip(terms, np.ascontiguousarray((table >= _HOPELESS).T), strict=True))
    captions = np.array([frame.caption for frame in frames], object)
    scores = np.zeros((len(frames), len(queries)), np.float32)
    for at, query in enumerate(queries):
        might = _might_match(query, hopeful, len(frames))
        rows = np.flatnonzero(might & _passing(frames, query, glossary))
        columns = np.array([terms.index(term) for term in query.terms], int)
        scores[rows, at] = score_candidates(
            query,
            Ranker.TERMS,
            terms=query.terms,
            probabilities=table[rows[:, None], columns],
            captions=captions[rows].tolist(),
        )
    worth = [_WORTH.get(frame.flaw, 0.0) for frame in frames]
    return scores * np.array(worth, np.float32)[:, None]


def by_captions(
    frames: Sequence[Frame], glossary: Glossary, known: Iterable[str] = ()
) -> tuple[list[Frame], list[str]]:
    """The frames with a probability of 1 for what their captions name, and the terms for that.

    A `known` term that no caption names is absent from them all, and not left out of a task.
    """
    named = {text: caption_terms(text, glossary).named for text in {f.caption for f in frames}}
    terms = sorted(set(known).union(*named.values()))
    if len(terms) * len(frames) > MAX_PROBABILITIES:
        raise BadInput(
            f"The captions have {len(terms):,} different terms, too many for {len(frames):,} "
            "images. Take names and serial numbers out of them, or give term probabilities."
        )
    columns = {term: at for at, term in enumerate(terms)}
    table = np.zeros((len(named), len(terms)), np.float32)
    for row, its in zip(table, named.values(), strict=True):
        row[[columns[term] for term in its]] = 1
    packed = dict(zip(named, map(pack, table), strict=True))
    return [frame._replace(probabilities=packed[frame.caption]) for frame in frames], terms


def _might_match(
    query: Query, hopeful: Mapping[str, NDArray[np.bool_]], count: int
) -> NDArray[np.bool_]:
    might = np.zeros(count, bool)
    for clause in query.clauses:
        might |= np.logical_and.reduce([hopeful[term] for term in clause.terms])
    return might


def _passing(frames: Sequence[Frame], query: Query, glossary: Glossary) -> NDArray[np.bool_]:
    passing = np.ones(len(frames), bool)
    for field, wanted in (("mission", query.missions), ("camera", query.cameras)):
        if wanted:
            names = [getattr(frame, field) for frame in frames]
            present = set(names)
            meant = set().union(*(meant_by(field, name, present, glossary) for name in wanted))
            passing &= np.array([name in meant for name in names], bool)
    if query.sols:
        sols = np.array([frame.sol for frame in frames], float)
        passing &= (query.sols[0] <= sols) & (sols <= query.sols[1])
    return passing
