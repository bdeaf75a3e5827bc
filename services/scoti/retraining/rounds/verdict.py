"""What a round found when it compared its version with the one that it started from."""

from pydantic import BaseModel


class Check(BaseModel):
    name: str
    images: int
    parent_score: float
    version_score: float
    least_score: float

    @property
    def passed(self) -> bool:
        return self.version_score >= self.least_score

    def __str__(self) -> str:
        return (
            f"{self.name} went from {self.parent_score:.3f} to {self.version_score:.3f} "
            f"on {self.images} images, where {self.least_score:.3f} passes"
        )


class Verdict(BaseModel):
    checks: list[Check]
    # What the checks rest on.
    evidence: str
    held_out_captions: int
    parent_metrics: dict[str, float]
    version_metrics: dict[str, float]
    new_terms: list[str]

    @property
    def passed(self) -> bool:
        return bool(self.checks) and all(check.passed for check in self.checks)

    @property
    def reason(self) -> str:
        telling = [check for check in self.checks if check.passed == self.passed]
        return " ".join([*(f"{check}." for check in telling), self.evidence])
