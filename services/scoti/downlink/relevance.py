"""Each frame's score for each task. No task's scores depend on any other task."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from scoti import _scorer
from scoti.downlink.frames import Flaw, Frame, pack, unpack
from scoti.scoring.rankers import Ranker, score_candidates
from scoti.scoring.selection import meant_by
from scoti.terms.captions import caption_terms
from scoti.terms.glossary import Glossary
from scoti.terms.query import Query

# A frame with less than this for a term that a clause needs is given 0 without being scored.
_HOPELESS = 0.02
_WORTH = {Flaw.NONE: 1.0, Flaw.ARTIFACT: 1.0, Flaw.PARTLY_MISSING: 0.5}
_TERM_BITS = 127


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


def subjects_of(
    frames: Sequence[Frame], sent: Sequence[Frame], terms: Sequence[str]
) -> NDArray[np.uint8]:
    """128 bits for each frame and then each sent one, for the terms that it likely shows."""
    table = unpack([frame.probabilities for frame in (*frames, *sent)], len(terms))
    likely = table >= _scorer.LIKELY
    bits = np.zeros((len(table), 1 + _TERM_BITS), bool)
    # What the model has no word for may be new, whatever else without a word was sent before.
    bits[: len(frames), 0] = ~likely[: len(frames)].any(axis=1)
    for start in range(0, len(terms), _TERM_BITS):
        part = likely[:, start : start + _TERM_BITS]
        bits[:, 1 : 1 + part.shape[1]] |= part
    return np.packbits(bits, axis=1)


def by_captions(frames: Sequence[Frame], glossary: Glossary) -> tuple[list[Frame], list[str]]:
    """The frames with a probability of 1 for what their captions name, and the terms for that."""
    named = {text: caption_terms(text, glossary).named for text in {f.caption for f in frames}}
    everything = frozenset[str]().union(*named.values())
    terms = sorted(everything)
    packed = {text: pack([term in its for term in terms]) for text, its in named.items()}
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
