"""Filters on mission, camera and sol, as they are typed among a query's words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from scoti.errors import BadInput

LAST_SOL = 2**31 - 1

_RANGE = r"(?:\.\.+|[-–—]|to\b|through\b)"
_NUMBER = r"(?:\d,\d{3}|\d+)"
_FILTER = re.compile(
    rf"""["“”„«][^"“”„«»]*["“”»]
    | (?P<negated>(?<!\S)-|\b(?:not|no|without|except)\s+(?:(?:from|on|in|by)\s+)?)?
      (?: \b(?P<field>mission|camera)s?\s*[:=]\s*(?P<names>["“][^"“”]*["”]|[^\s;()]*)
        | \b(?:(?P<side>before|after|since|until|through|up\s+to)\s+)?
          sols?(?:\s*[:=]\s*|\s*(?=[\d<>]))
          (?P<sols>
            (?:[<>]=?\s*|\.\.|-)? {_NUMBER} (?:\s*{_RANGE}\s*(?:sol\s*)?{_NUMBER}|\.\.+|[-+])?
            (?!\w|[-.,]\d)
          | [^\s;()]*)
        | \bbetween\s+sols?\s+(?P<first>{_NUMBER})\s+and\s+(?:sol\s+)?(?P<last>{_NUMBER})
        | \b(?P<word>mars[ -]2020\b|mastcam[ -]z\b|\w+)
      )""",
    re.VERBOSE | re.IGNORECASE,
)
_SIDES = {"": "", "before": "<", "after": ">", "since": ">="}


@dataclass(frozen=True)
class Filters:
    missions: tuple[str, ...] = ()
    cameras: tuple[str, ...] = ()
    sols: tuple[int, int] | None = None
    bare_words: tuple[str, ...] = ()


def take_filters(text: str, fields_by_word: Mapping[str, str]) -> tuple[str, Filters]:
    """The text without its filters, and the filters. Some words are filters by themselves."""
    bare_words: list[str] = []
    names: dict[str, list[str]] = {"mission": [], "camera": []}
    ranges: list[tuple[int, int]] = []

    def take(match: re.Match[str]) -> str:
        word = re.sub("[ -]", "", match["word"] or "").lower()
        if word and word not in fields_by_word:
            return match[0]
        if match["negated"]:
            raise BadInput(f'"{match[0]}": a filter cannot be negated. Name what you want instead.')
        if word:
            names[fields_by_word[word]].append(word)
            bare_words.append(word)
        elif match["field"]:
            values = re.split(r"[,|]", match["names"].strip('"“”').lower())
            if not (wanted := [value.strip() for value in values if value.strip()]):
                raise BadInput(f'"{match[0]}" names nothing. Write mission:msl or camera:navcam.')
            names[match["field"].lower()] += wanted
        elif match["first"]:
            ranges.append(parse_sols(f"{match['first']}-{match['last']}"))
        elif match["sols"] is not None:
            side = _SIDES.get((match["side"] or "").lower(), "<=")
            ranges.append(parse_sols(side + match["sols"]))
        else:
            return match[0]
        return " "

    rest = _FILTER.sub(take, text)
    sols = (max(first for first, _ in ranges), min(last for _, last in ranges)) if ranges else None
    if sols and sols[0] > sols[1]:
        raise BadInput("No sol meets all the sol filters. Give one range, such as sol:100-200.")
    missions, cameras = (tuple(dict.fromkeys(found)) for found in names.values())
    return rest, Filters(missions, cameras, sols, tuple(bare_words))


def parse_sols(text: str) -> tuple[int, int]:
    """The first and last sol of "100", "100-200", "100..", "..200", ">100" or "<=200"."""
    number = r"(\d{1,9})"
    compact = re.sub(r"[\s,]|sol", "", re.sub(r"to|through", "-", text.lower()))
    if re.search(r"\d\d,|,(?!\d{3})", text):
        raise BadInput(f'"{text}" is not a sol: a filter takes one range, such as sol:100-200.')
    if match := re.fullmatch(rf"{number}(?:{_RANGE}{number})?", compact):
        first, last = sorted((int(match[1]), int(match[2] or match[1])))
        return first, last
    if match := re.fullmatch(rf"(?:>=|(>)){number}|{number}(?:{_RANGE}|\+)", compact):
        return int(match[2] or match[3]) + bool(match[1]), LAST_SOL
    if match := re.fullmatch(rf"(?:<=|(<)|{_RANGE}){number}", compact):
        return 0, int(match[2]) - bool(match[1])
    raise BadInput(f'"{text}" is not a sol or a range of sols. Write sol:100 or sol:100-200.')
