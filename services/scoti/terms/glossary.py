"""The glossary: which words are terms, what else they are called, and what follows from them."""

import hashlib
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from scoti._scorer import tokenize
from scoti.errors import BadInput
from scoti.terms.words import Key, key_of

BUILT_IN = Path(__file__).with_name("glossary.toml")
NEW_CATEGORY = "other"

_WORD_LISTS = ("describing", "joining", "places", "filler")
_NAMED_FIELDS = ("mission", "camera")
_ENTRY_KEYS = ("synonyms", "implies", "broader")


@dataclass(frozen=True)
class Entry:
    category: str
    synonyms: tuple[str, ...]
    implies: tuple[str, ...]
    broader: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Glossary:
    entries: Mapping[str, Entry]
    spellings: Mapping[Key, str]
    describing: tuple[str, ...]
    joining: tuple[str, ...]
    places: tuple[str, ...]
    filler: tuple[str, ...]
    # For "mission" and "camera": what people call one, and what else labels do.
    names: Mapping[str, Mapping[str, tuple[str, ...]]]
    digest: str

    def category(self, term: str) -> str:
        entry = self.entries.get(term)
        return entry.category if entry else NEW_CATEGORY

    def term_for(self, text: str) -> str:
        """The spelling that captions give a term: the glossary's, or one new word's singular."""
        key = key_of(text)
        if (term := self.spellings.get(key)) and key_of(term) == key:
            return term
        return key[0] if len(key) == 1 else " ".join(tokenize(text))

    def implied(self, term: str) -> frozenset[str]:
        """Every other term that holds wherever this one does."""
        return self._implications.get(term, frozenset())

    def narrower(self, term: str) -> frozenset[str]:
        """Every other term that implies this one."""
        return frozenset(other for other, found in self._implications.items() if term in found)

    def names_of(self, field: str, name: str) -> tuple[str, ...]:
        """A mission's or camera's name, with those that labels have for it."""
        return (name, *self.names.get(field, {}).get("".join(tokenize(name)), ()))

    @cached_property
    def _implications(self) -> dict[str, frozenset[str]]:
        closures = {}
        for term in self.entries:
            found, waiting = {term}, [term]
            while waiting:
                further = set(self.entries[waiting.pop()].implies) - found
                found |= further
                waiting += further
            closures[term] = frozenset(found - {term})
        return closures


def load_glossary(path: Path | None = None) -> Glossary:
    """Read a glossary file, or the one in the package."""
    path = path or BUILT_IN
    try:
        return _parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}. Name a glossary file that exists.") from error
    except ValueError as error:
        raise BadInput(f"{path}: {error}. Correct the glossary.") from error


@lru_cache(maxsize=4)
def _parse(text: str) -> Glossary:
    document = tomllib.loads(text)
    _table(document, "the file", (*_WORD_LISTS, "names", "terms"))
    entries: dict[str, Entry] = {}
    for category, terms in _table(document.get("terms", {}), "[terms]").items():
        for name, fields in _table(terms, f"[terms.{category}]").items():
            term = _plain(name)
            if term in entries:
                raise ValueError(f'"{term}" is in two categories')
            _table(fields, f'"{name}"', _ENTRY_KEYS)
            synonyms, implies, broader = (_phrases(fields, key) for key in _ENTRY_KEYS)
            entries[term] = Entry(category, synonyms, implies, broader or implies)

    spellings: dict[Key, str] = {}
    for term, entry in entries.items():
        for other in (*entry.implies, *entry.broader):
            if other not in entries:
                raise ValueError(f'"{term}" refers to "{other}", which is not a term')
        for spelling in (term, *entry.synonyms):
            other = spellings.setdefault(key_of(spelling), term)
            if other != term:
                raise ValueError(f'"{spelling}" stands for both "{other}" and "{term}"')

    describing, joining, places, filler = (_phrases(document, key) for key in _WORD_LISTS)
    names = {
        field: {
            _plain(name).replace(" ", ""): _phrases(table, name)
            for name in _table(table, f"[names.{field}]")
        }
        for field, table in _table(document.get("names", {}), "[names]", _NAMED_FIELDS).items()
    }
    digest = hashlib.sha256(repr(document).encode()).hexdigest()[:16]
    return Glossary(entries, spellings, describing, joining, places, filler, names, digest)


def _table(value: Any, name: str, allowed: Iterable[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be a table, such as {{}}")
    if allowed and (stray := sorted(value.keys() - set(allowed))):
        raise ValueError(f'{name} has the key "{stray[0]}", but only {", ".join(allowed)} exist')
    return value


def _phrases(table: dict[str, Any], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError(f'{key} must be a list of words, such as ["rock"], and is {value!r}')
    return tuple(_plain(item) for item in value)


def _plain(phrase: str) -> str:
    if not (words := tokenize(phrase)):
        raise ValueError(f"{phrase!r} has no word in it")
    return " ".join(words)
