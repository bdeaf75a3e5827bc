"""Why an image is sent, or waits."""

from collections.abc import Mapping
from enum import IntEnum, auto
from typing import NamedTuple

from scoti.downlink.frames import Frame


class Cause(IntEnum):
    """In the order of the Rust planner's causes, and with the numbers of the API's."""

    MUST_SEND = auto()
    MATCH = auto()
    NOVEL = auto()
    SPARE = auto()
    NO_ROOM = auto()
    TOO_LARGE = auto()
    REPEAT = auto()
    QUOTA_MET = auto()
    NO_MATCH = auto()
    FLAWED = auto()


_WORDING = {
    Cause.MUST_SEND: "must send",
    Cause.MATCH: "{match}",
    Cause.NOVEL: "novel: unlike anything sent so far",
    Cause.SPARE: "fills bits that no task wanted",
    Cause.NO_ROOM: "{match}, but the pass had no room for it",
    Cause.TOO_LARGE: "larger than the whole budget",
    Cause.REPEAT: "repeats {like}",
    Cause.QUOTA_MET: "{match}, whose quota is met",
    Cause.NO_MATCH: "matches no task",
    Cause.FLAWED: "the frame is {flaw}",
}


class Verdict(NamedTuple):
    # The frame's place among the candidates.
    at: int
    frame: Frame
    cause: Cause
    # The task that the cause speaks of, and the frame's score for it.
    task: str = ""
    score: float = 0.0
    # The score for each task that it counts for, by the task's place.
    served: Mapping[int, float] = {}
    # The share of its worth that is left by like images, of which `like` is the most alike.
    freshness: float = 1.0
    like: str = ""
    # The BLEU ranker that gave the score, if one did.
    ranker: str = ""

    @property
    def reason(self) -> str:
        if self.ranker:
            match = f"scores {self.score:.3f} by {self.ranker}"
        else:
            match = f'matches "{self.task}" ({self.score:.0%})' if self.task else "must send"
        reason = _WORDING[self.cause].format(match=match, like=self.like, flaw=self.frame.flaw)
        if self.freshness < 0.75 and self.cause in (Cause.MATCH, Cause.SPARE, Cause.NO_ROOM):
            reason += f"; worth {self.freshness:.0%} as another view like {self.like}"
        return reason
