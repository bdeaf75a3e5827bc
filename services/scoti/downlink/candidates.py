"""Plans for a caller's own candidates."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from scoti.downlink.budget import MAX_BITS
from scoti.downlink.frames import NO_SIGNATURE, Flaw, Frame, pack, signatures_of
from scoti.downlink.messages import policy_from, task_from, verdict_message
from scoti.downlink.planner import plan, read_tasks
from scoti.downlink.relevance import MAX_PROBABILITIES, by_captions
from scoti.downlink.verdicts import Verdict
from scoti.errors import BadInput
from scoti.models.version import STARTER, ModelVersion
from scoti.terms.glossary import Glossary
from scoti.v1 import downlink_pb2 as pb

MAX_CANDIDATES = 1_000_000
# Lower than the planner's own, since with no pixels the embeddings alone must catch copies.
_REPEAT_COSINE = 0.8
_MAX_TEXT = 1000
_IMAGES_A_RESPONSE = 2000


def plan_candidates(
    requests: Iterable[pb.PlanDownlinkRequest], glossary: Glossary
) -> Iterator[pb.PlanDownlinkResponse]:
    stream = iter(requests)
    request = next(stream, None)
    if request is None or not request.HasField("setup"):
        raise BadInput("The first request needs a setup, with a budget and the tasks.")
    setup = request.setup
    policy, tasks = policy_from(setup.policy), [task_from(task) for task in setup.tasks]
    cosine = setup.repeat_cosine if setup.HasField("repeat_cosine") else _REPEAT_COSINE
    policy = replace(policy, repeat_cosine=cosine)
    terms = [term.strip().lower() for term in setup.terms]
    if len(set(terms)) < len(terms):
        raise BadInput("The setup names a term twice. Give each once, whatever its case.")
    # Bad tasks are refused before a million candidates are read.
    read_tasks(tasks, terms, glossary)

    reader = _Reader(len(terms))
    frames: list[Frame] = []
    sent: list[Frame] = []
    while request is not None:
        frames += reader.read(request.candidates)
        sent += reader.read(request.sent)
        request = next(stream, None)
    if not terms:
        both, terms = by_captions(frames + sent, glossary, ModelVersion.open(STARTER).terms)
        frames, sent = both[: len(frames)], both[len(frames) :]

    gone = {(frame.name, frame.bits) for frame in sent if frame.name}
    places = [at for at, f in enumerate(frames) if f.must_send or (f.name, f.bits) not in gone]
    now = setup.time.seconds if setup.HasField("time") else None
    planned = plan(
        [frames[at] for at in places], terms, tasks, policy, glossary, sent=sent, now=now
    )
    image = partial(_image, places)
    response = pb.PlanDownlinkResponse(waiting=map(image, planned.waiting), notes=planned.notes)
    if now is None and any(task.expires is not None for task in tasks):
        response.notes.append("The setup has no time, so no task has expired.")
    for start in range(0, len(planned.order) or 1, _IMAGES_A_RESPONSE):
        response.order.extend(map(image, planned.order[start : start + _IMAGES_A_RESPONSE]))
        yield response
        response = pb.PlanDownlinkResponse()


class _Reader:
    """Keeps only each embedding's signature, so that the embeddings never pile up."""

    def __init__(self, terms: int) -> None:
        self._terms = terms
        self._width = 0
        self._room = min(MAX_CANDIDATES, MAX_PROBABILITIES // max(terms, 1))
        self._count = 0

    def read(self, candidates: Sequence[pb.Candidate]) -> list[Frame]:
        self._count += len(candidates)
        if self._count > self._room:
            raise BadInput(f"A plan can hold {self._room:,} images. Leave out the least wanted.")
        embedded = [candidate for candidate in candidates if candidate.embedding]
        rows = [self._embedding(candidate) for candidate in embedded]
        signatures = iter(signatures_of(rows) if rows else ())
        return [
            self._frame(c, next(signatures) if c.embedding else NO_SIGNATURE) for c in candidates
        ]

    def _embedding(self, candidate: pb.Candidate) -> NDArray[np.float32]:
        embedding = np.asarray(candidate.embedding, np.float32)
        self._width = self._width or len(embedding)
        if len(embedding) != self._width or not np.isfinite(embedding).all():
            raise BadInput(
                f"{candidate.name[:80]}: its embedding needs {self._width} finite values, "
                "as many as the first has."
            )
        return embedding

    def _frame(self, candidate: pb.Candidate, signature: bytes) -> Frame:
        name, metadata = candidate.name[:80], candidate.metadata
        probabilities = np.asarray(candidate.term_probabilities, np.float32)
        if len(probabilities) != self._terms or not (abs(probabilities - 0.5) <= 0.5).all():
            raise BadInput(
                f"{name}: it needs a probability from 0 to 1 for each of the setup's "
                f"{self._terms} terms."
            )
        if not 0 <= candidate.bits <= MAX_BITS:
            raise BadInput(f"{name}: {candidate.bits} bits is not a size. Give from 0 to 10^18.")
        texts = (candidate.name, candidate.caption, metadata.mission, metadata.camera)
        if sum(map(len, texts)) + len(metadata.frame_id) > _MAX_TEXT:
            raise BadInput(f"{name}: its name and caption can have {_MAX_TEXT} characters in all.")
        return Frame(
            name=candidate.name,
            bits=candidate.bits,
            caption=candidate.caption,
            probabilities=pack(probabilities),
            signature=signature,
            flaw=Flaw.UNREADABLE if candidate.flawed else Flaw.NONE,
            must_send=candidate.must_send,
            mission=metadata.mission,
            camera=metadata.camera,
            sol=metadata.sol if metadata.HasField("sol") else None,
            is_thumbnail=metadata.is_thumbnail,
            frame_id=metadata.frame_id,
        )


def _image(places: Sequence[int], verdict: Verdict) -> pb.PlannedImage:
    frame = verdict.frame
    return pb.PlannedImage(
        index=places[verdict.at], name=frame.name, bits=frame.bits, verdict=verdict_message(verdict)
    )
