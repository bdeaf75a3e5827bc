"""What scientists ask a rover for."""

import re
from dataclasses import dataclass

from scoti.errors import BadInput
from scoti.terms.text import MAX_QUERY_CHARACTERS

MAX_TASKS = 100
MAX_QUOTA = 10**9

_OPTION = re.compile(r"\b(weight|quota)\s*[:=]\s*([^\s;]*)", re.IGNORECASE)


@dataclass(frozen=True)
class Task:
    text: str
    weight: float = 1.0
    quota: int | None = None
    # In seconds since 1970.
    expires: float | None = None
    # How much of the quota earlier passes used.
    delivered: int = 0

    def __post_init__(self) -> None:
        if not self.text.strip() or len(self.text) > MAX_QUERY_CHARACTERS or "\0" in self.text:
            raise BadInput(
                f"A task needs from 1 to {MAX_QUERY_CHARACTERS:,} characters of text, "
                'such as "bedrock with veins".'
            )
        if not 0.001 <= self.weight <= 1000:
            raise BadInput(f'"{self.text}": the weight must be from 0.001 to 1,000.')
        if self.quota is not None and not 0 < self.quota <= MAX_QUOTA:
            raise BadInput(f'"{self.text}": a quota is a number of images, from 1 to 10^9.')

    def has_expired(self, now: float | None) -> bool:
        return now is not None and self.expires is not None and self.expires <= now

    @property
    def room(self) -> int:
        return MAX_QUOTA if self.quota is None else max(0, self.quota - self.delivered)


def parse_task(text: str) -> Task:
    """Reads "wheel tracks weight:2 quota:5"."""
    options = {name.lower(): value for name, value in _OPTION.findall(text)}
    try:
        weight = float(options.get("weight", 1))
        quota = int(options["quota"]) if "quota" in options else None
    except ValueError:
        raise BadInput(f'"{text}": write weight:2 or quota:5, each with a number.') from None
    return Task(" ".join(_OPTION.sub(" ", text).split()), weight, quota)
