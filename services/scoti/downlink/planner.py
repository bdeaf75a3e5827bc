"""The planner: a pure function from frames, tasks, a budget and what was sent to an order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scoti import _scorer
from scoti.downlink.budget import checked_bits
from scoti.downlink.frames import NO_SIGNATURE, NO_SPECKLE, Frame, unpack
from scoti.downlink.relevance import task_scores
from scoti.downlink.tasks import MAX_TASKS, Task
from scoti.downlink.verdicts import Cause, Verdict
from scoti.errors import BadInput
from scoti.scoring.bleu import bleu
from scoti.scoring.rankers import Ranker
from scoti.terms.glossary import Glossary
from scoti.terms.query import Query, parse_query

DEFAULT_NOVELTY = 0.1
# On the validation images, nearer pairs show one scene and farther ones its neighbours.
REPEAT_COSINE = 0.94
EXPLAINED = 200
# Tasks that these latest images served start a pass behind the others.
_RECENT = 24


@dataclass(frozen=True)
class Policy:
    budget: int
    novelty: float = DEFAULT_NOVELTY
    ranker: Ranker = Ranker.TERMS
    # What earlier passes left of their novelty share, which may be less than an image each time.
    novelty_owed: int = 0
    repeat_cosine: float = REPEAT_COSINE

    def __post_init__(self) -> None:
        checked_bits(self.budget)
        if not 0 <= self.novelty <= 1:
            raise BadInput(f"A novelty share of {self.novelty} cannot be used. Give from 0 to 1.")
        if not 0 < self.repeat_cosine < 1:
            raise BadInput("The cosine at which images repeat must lie between 0 and 1.")

    @property
    def novelty_bits(self) -> int:
        wanted = int(self.novelty * self.budget) + max(0, self.novelty_owed)
        return min(wanted, self.budget) if self.novelty else 0


@dataclass(frozen=True)
class Plan:
    order: list[Verdict]
    # Only the most wanted of the frames that are left, and in that order.
    waiting: list[Verdict]
    # For each task: how it was read, and how many likely matches are left.
    queries: list[Query]
    matches_left: list[int]
    notes: list[str]

    @property
    def bits(self) -> int:
        return sum(verdict.frame.bits for verdict in self.order)


def plan(
    frames: Sequence[Frame],
    terms: Sequence[str],
    tasks: Sequence[Task],
    policy: Policy,
    glossary: Glossary,
    *,
    sent: Sequence[Frame] = (),
    now: float | None = None,
) -> Plan:
    """`terms` names the frames' probabilities. `sent` has the oldest first."""
    queries = read_tasks(tasks, terms, glossary)
    live = np.array([not task.has_expired(now) for task in tasks], np.float32)
    scores = task_scores(frames, terms, queries, glossary) * live
    if policy.ranker is Ranker.TERMS:
        lately = task_scores(sent[-_RECENT:], terms, queries, glossary)
        recent = (lately >= _scorer.LIKELY).sum(axis=0)
        order, waiting = _by_value(frames, sent, terms, tasks, scores, recent.tolist(), policy)
        notes = list(dict.fromkeys(str(note) for query in queries for note in query.notes))
    else:
        texts = [text for q, on in zip(queries, live, strict=True) if on for text in q.tasks]
        order, waiting, notes = _by_bleu(frames, texts, scores, policy)
    left = scores >= _scorer.LIKELY
    left[[verdict.at for verdict in order]] = False
    return Plan(order, waiting, queries, left.sum(axis=0).tolist(), notes)


def read_tasks(tasks: Sequence[Task], terms: Sequence[str], glossary: Glossary) -> list[Query]:
    if len(tasks) > MAX_TASKS:
        raise BadInput(f"There are {len(tasks):,} tasks, and the limit is {MAX_TASKS}. Join some.")
    known = frozenset(terms)
    return [parse_query(task.text, known, glossary) for task in tasks]


def _by_value(
    frames: Sequence[Frame],
    sent: Sequence[Frame],
    terms: Sequence[str],
    tasks: Sequence[Task],
    scores: NDArray[np.float32],
    recent: Sequence[int],
    policy: Policy,
) -> tuple[list[Verdict], list[Verdict]]:
    seen = [*frames, *sent]
    # A thumbnail product would win by its size, and then make its own full frame a repeat.
    full = {frame.frame_id for frame in seen if frame.frame_id and not frame.is_thumbnail}
    outshone = [frame.is_thumbnail and frame.frame_id in full for frame in seen]
    scores[outshone[: len(frames)]] = 0
    signatures = [
        NO_SIGNATURE if out else f.signature for f, out in zip(seen, outshone, strict=True)
    ]
    order, waiting = _scorer.plan_downlink(
        bits=np.array([frame.bits for frame in frames], np.uint64),
        must_send=np.array([frame.must_send for frame in frames], bool),
        flawed=np.array([bool(frame.flaw) for frame in frames], bool),
        scores=scores,
        signatures=_rows(signatures, len(NO_SIGNATURE)),
        speckles=_rows([frame.speckle for frame in seen], len(NO_SPECKLE)),
        probabilities=unpack([frame.probabilities for frame in seen], len(terms)),
        tasks=[(task.weight, task.room, had) for task, had in zip(tasks, recent, strict=True)],
        budget=policy.budget,
        novelty_bits=policy.novelty_bits,
        repeat_cosine=policy.repeat_cosine,
        explained=EXPLAINED,
    )
    causes = list(Cause)
    verdicts = [
        Verdict(
            at,
            frames[at],
            causes[cause],
            task="" if task is None else tasks[task].text,
            score=0.0 if task is None else scores.item(at, task),
            served={place: scores.item(at, place) for place in served},
            freshness=freshness,
            like="" if alike is None else seen[alike].name,
        )
        for at, cause, task, served, freshness, alike in order + waiting
    ]
    return verdicts[: len(order)], verdicts[len(order) :]


def _rows(packed: Sequence[bytes], width: int) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join(packed), np.uint8).reshape(-1, width)


def _by_bleu(
    frames: Sequence[Frame], texts: Sequence[str], scores: NDArray[np.float32], policy: Policy
) -> tuple[list[Verdict], list[Verdict], list[str]]:
    """Best caption first, until the next does not fit. Ties keep the order of capture."""
    captions, smoothed = [frame.caption for frame in frames], policy.ranker is Ranker.BLEU_SMOOTHED
    rated = bleu(captions, texts, smoothed=smoothed) if texts else np.zeros(len(frames))
    order: list[Verdict] = []
    waiting: list[Verdict] = []
    optional = np.array([not frame.must_send for frame in frames], bool)
    bits_left, full = policy.budget, False
    for at in np.lexsort((-rated, optional)).tolist():
        frame = frames[at]
        verdict = Verdict(at, frame, Cause.MATCH, score=rated.item(at), ranker=policy.ranker)
        if frame.bits > policy.budget:
            waiting.append(verdict._replace(cause=Cause.TOO_LARGE))
        elif full := full or frame.bits > bits_left:
            waiting.append(verdict._replace(cause=Cause.NO_ROOM))
            if len(waiting) >= EXPLAINED:
                break
        else:
            bits_left -= frame.bits
            served = {t: s for t, s in enumerate(scores[at].tolist()) if s >= _scorer.LIKELY}
            cause = Cause.MUST_SEND if frame.must_send else Cause.MATCH
            order.append(verdict._replace(cause=cause, served=served))
    notes = []
    if frames and texts and not rated.any():
        notes.append(
            "BLEU gives every image 0, so they go in the order of capture. The published formula "
            "needs four words of a task in a row in a caption. Use the terms ranker."
        )
    return order, waiting[:EXPLAINED], notes
