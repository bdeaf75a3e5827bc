"""The rule that says which of an image's captions is accepted."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Tally(NamedTuple):
    """Tallies compare in the order of their fields, so experts' votes decide first."""

    expert_votes: int
    votes: int


class Verdict(NamedTuple):
    accepted: str  # empty if no caption is
    undecided: bool  # somebody else should vote


@dataclass(frozen=True)
class Rule:
    votes_to_accept: int

    def __str__(self) -> str:
        enough = f"{self.votes_to_accept} votes, or one from an expert"
        return (
            "The caption with the most votes is accepted"
            + (f" once it has {enough}. " if self.votes_to_accept > 1 else ". ")
            + "Experts' votes count before all others, and a tie keeps the accepted caption."
        )

    def decide(self, tallies: Mapping[str, Tally], accepted: str) -> Verdict:
        """`tallies` has each caption that has any vote, oldest first."""
        if not tallies:
            return Verdict("", undecided=False)
        best = max(tallies.values())
        if not best.expert_votes and best.votes < self.votes_to_accept:
            return Verdict("", undecided=True)
        leaders = [text for text, tally in tallies.items() if tally == best]
        return Verdict(accepted if accepted in leaders else leaders[0], len(leaders) > 1)
