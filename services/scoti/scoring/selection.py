"""Which images a request asks for: its filters, with those in its text."""

from collections.abc import Collection, Sequence

from scoti._scorer import tokenize
from scoti.errors import BadInput
from scoti.scoring import notes
from scoti.scoring.catalog import Summary
from scoti.terms.glossary import Glossary
from scoti.terms.query import Query
from scoti.v1.scoring_pb2 import ImageFilter, SearchNote

_MAX_NAMES = 100
_MAX_NAME_LENGTH = 200
_SOLS = (-(2**31), 2**31 - 1)

# Missions, cameras, the first and last sol, and the first and last image number.
Filter = tuple[list[str] | None, list[str] | None, tuple[int, int] | None, tuple[int, int]]


def select(
    given: ImageFilter, query: Query | None, summary: Summary, glossary: Glossary
) -> tuple[Filter, list[SearchNote]]:
    sols = _sols(given, query.sols if query else None)
    said = notes.on_sols(sols, summary.sols)

    def names(field: str, present: Collection[str], *lists: Sequence[str]) -> list[str] | None:
        allowed = None
        for wanted in filter(None, lists):
            if len(wanted) > _MAX_NAMES or max(map(len, wanted)) > _MAX_NAME_LENGTH:
                raise BadInput(
                    f"A {field} filter takes up to {_MAX_NAMES} names of {_MAX_NAME_LENGTH} "
                    "characters. Name fewer."
                )
            meant = {name: meant_by(field, name, present, glossary) for name in wanted}
            said.extend(notes.on_unknown_name(field, n, present) for n in meant if not meant[n])
            found = set().union(*meant.values())
            allowed = found if allowed is None else allowed & found
        return None if allowed is None else list(allowed)

    return (
        names("mission", summary.missions, given.missions, query.missions if query else ()),
        names("camera", summary.cameras, given.cameras, query.cameras if query else ()),
        sols,
        (max(given.above_number, 0) + 1, 2**63),
    ), said


def meant_by(field: str, name: str, present: Collection[str], glossary: Glossary) -> set[str]:
    """The missions or cameras among `present` that a filter's name stands for."""
    spellings = glossary.names_of(field, name)
    return {other for spelling in spellings for other in _spelled_like(spelling, present)}


def _spelled_like(name: str, present: Collection[str]) -> set[str]:
    """So "mars2020" is Mars 2020, and "hazcam" is any Hazcam unless one has just that name."""
    words = tokenize(name)
    spelled = {other: tokenize(other) for other in present}
    exact = {other for other in present if "".join(spelled[other]) == "".join(words)}
    return exact or {other for other in present if words and set(words) <= set(spelled[other])}


def _sols(given: ImageFilter, typed: tuple[int, int] | None) -> tuple[int, int] | None:
    has_first, has_last = given.HasField("first_sol"), given.HasField("last_sol")
    if not (has_first or has_last or typed):
        return None
    first = given.first_sol if has_first else _SOLS[0]
    last = given.last_sol if has_last else _SOLS[1]
    if first > last:
        raise BadInput(f"The first sol, {first}, is after the last, {last}. Swap them.")
    typed = typed or _SOLS
    return max(first, typed[0]), min(last, typed[1])
