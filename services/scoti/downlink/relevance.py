"""Each frame's score for each task. No task's scores depend on any other task."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from scoti.downlink.frames import Flaw, Frame, pack, unpack
from scoti.scoring.rankers import Ranker, score_candidates
from scoti.terms.captions import caption_terms
from scoti.terms.glossary import Glossary
from scoti.terms.query import Query

# A frame with less than this for a term that a clause needs is given 0 without being scored.
_HOPELESS = 0.02
_WORTH = {Flaw.NONE: 1.0, Flaw.PARTLY_MISSING: 0.5}


def task_scores(
    frames: Sequence[Frame], terms: Sequence[str], queries: Sequence[Query]
) -> NDArray[np.float32]:
    """What a search would give, with a row for each frame and a column for each query."""
    table = unpack([frame.probabilities for frame in frames], len(terms))
    hopeful = dict(zip(terms, np.ascontiguousarray((table >= _HOPELESS).T), strict=True))
    captions = np.array([frame.caption for frame in frames], object)
    scores = np.zeros((len(frames), len(queries)), np.float32)
    for at, query in enumerate(queries):
        rows = np.flatnonzero(_might_match(query, hopeful, len(frames)))
        if query.missions or query.cameras or query.sols:
            rows = rows[[_passes(frames[row], query) for row in rows.tolist()]]
        scores[rows, at] = score_candidates(
            query,
            Ranker.TERMS,
            terms=query.terms,
            probabilities=table[np.ix_(rows, [terms.index(term) for term in query.terms])],
            captions=captions[rows].tolist(),
        )
    worth = [_WORTH.get(frame.flaw, 0.0) for frame in frames]
    return scores * np.array(worth, np.float32)[:, None]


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


def _passes(frame: Frame, query: Query) -> bool:
    sols = query.sols
    return (
        (not query.missions or frame.mission.lower() in query.missions)
        and (not query.cameras or frame.camera.lower() in query.cameras)
        and (not sols or (frame.sol is not None and sols[0] <= frame.sol <= sols[1]))
    )
