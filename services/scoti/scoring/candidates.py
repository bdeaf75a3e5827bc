"""Scores a stream of the caller's own candidates."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scoti._scorer import PUBLISHED_WEIGHTS
from scoti.errors import BadInput
from scoti.scoring import notes
from scoti.scoring.bleu import bleu
from scoti.scoring.ranker_messages import RANKER_MESSAGES, ranker_from
from scoti.scoring.rankers import Ranker, score_candidates
from scoti.terms.glossary import Glossary
from scoti.terms.query import Query, parse_query, split_tasks
from scoti.v1 import scoring_pb2 as pb

MAX_TASK_CHARACTERS = 1_000_000
MAX_TERMS = 10_000


def score_stream(
    requests: Iterable[pb.ScoreCaptionsRequest], glossary: Glossary
) -> Iterator[pb.ScoreCaptionsResponse]:
    scorer = None
    for request in requests:
        response = pb.ScoreCaptionsResponse()
        if scorer is None:
            scorer = _Scorer(request.setup, glossary)
            response.notes.extend(scorer.notes())
        elif request.HasField("setup") and request.setup != scorer.setup:
            raise BadInput("A stream keeps the setup of its first request. Open another stream.")
        response.ranker = RANKER_MESSAGES[scorer.ranker]
        response.scores.extend(scorer.score(request).tolist())
        yield response


class _Scorer:
    def __init__(self, setup: pb.ScoringSetup, glossary: Glossary) -> None:
        self.setup = setup
        self.ranker = ranker_from(setup.ranker, default=Ranker.BLEU)
        self._glossary = glossary
        if sum(map(len, setup.tasks)) > MAX_TASK_CHARACTERS or len(setup.terms) > MAX_TERMS:
            raise BadInput(
                f"A setup has up to {MAX_TASK_CHARACTERS:,} characters of tasks and "
                f"{MAX_TERMS:,} terms. Split it among several streams."
            )
        self._tasks = split_tasks("\n".join(setup.tasks))
        if not self._tasks:
            raise BadInput("The first request has no tasks. Put at least one in its setup.")
        if len(set(setup.terms)) < len(setup.terms):
            raise BadInput("The setup names a term twice. Give each term one probability.")
        if self.ranker == Ranker.TERMS and (setup.weights or not setup.terms):
            raise BadInput("The terms ranker takes no weights, and needs the setup's terms.")

    @cached_property
    def _query(self) -> Query:
        return parse_query(self._tasks, frozenset(self.setup.terms), self._glossary)

    def notes(self) -> Iterator[pb.SearchNote]:
        if self.ranker == Ranker.TERMS:
            yield from notes.on_query(self._query, self.ranker)
            if self._query.missions or self._query.cameras or self._query.sols:
                yield notes.on_idle_filters()
        elif self.ranker == Ranker.BLEU and not self.setup.weights and notes.too_short(self._tasks):
            yield notes.on_zero_bleu(self._tasks, self.ranker)

    def score(self, request: pb.ScoreCaptionsRequest) -> NDArray[np.floating]:
        captions, setup = list(request.captions), self.setup
        if self.ranker != Ranker.TERMS:
            weights = list(setup.weights) or PUBLISHED_WEIGHTS
            smoothed = self.ranker == Ranker.BLEU_SMOOTHED
            return bleu(captions, self._tasks, weights=weights, smoothed=smoothed, log=setup.log)
        values = np.array(request.term_probabilities, dtype=np.float32)
        if len(values) != len(captions) * len(setup.terms):
            raise BadInput(
                f"{len(captions):,} captions and {len(setup.terms):,} terms need "
                f"{len(captions) * len(setup.terms):,} probabilities, not {len(values):,}."
            )
        if not ((values >= 0) & (values <= 1)).all():
            raise BadInput("A term's probability is outside 0 to 1. Correct it.")
        scores = score_candidates(
            self._query,
            self.ranker,
            terms=list(setup.terms),
            probabilities=values,
            captions=captions,
        )
        with np.errstate(divide="ignore"):
            return np.log(scores) if setup.log else scores
