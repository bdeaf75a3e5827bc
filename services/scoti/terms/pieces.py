"""Cuts text into pieces: terms, new words, and the words and signs that tie them together."""

import re
from collections.abc import Collection, Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from scoti._scorer import tokenize
from scoti.terms.glossary import Glossary
from scoti.terms.words import Key, key_of, singular


class Kind(Enum):
    TERM = auto()
    NEW = auto()  # a word that is neither in the glossary nor known
    JOIN = auto()
    PLACE = auto()
    FILLER = auto()
    AND = auto()
    OR = auto()
    COMMA = auto()
    STOP = auto()
    WITHOUT = auto()
    NO = auto()
    NOT = auto()
    MINUS = auto()
    ABSENT = auto()  # negates the thing before it
    FREE = auto()  # negates only the word before it
    OPEN = auto()
    CLOSE = auto()
    QUOTE = auto()


class Piece(NamedTuple):
    kind: Kind
    text: str
    term: str = ""


_GRAMMAR = {
    Kind.AND: ("and", "as well as"),
    Kind.OR: ("or", "and or"),
    Kind.WITHOUT: (
        *("without", "w o", "except", "excluding", "exclude", "lacking", "lacks", "minus"),
        *("free of", "free from", "devoid of", "absence of", "other than", "rather than"),
        *("instead of", "apart from", "anything but", "everything but"),
    ),
    Kind.NO: (
        *("no", "neither", "nor", "no sign of", "no evidence of", "no trace of"),
        *("cannot see", "can t see"),
    ),
    Kind.NOT: ("not", "non", "isn t", "aren t", "doesn t", "don t", "does not", "do not"),
    Kind.ABSENT: ("absent", "not visible", "not present", "not seen", "not observed", "not found"),
    Kind.FREE: ("free",),
}

_LACKING = re.compile(r"(?:un|non)(\w+)|(\w+)less")

_SIGNS = re.compile(
    r"""["“”„«](?P<QUOTE>[^"“”„«»]*)["“”»]
    | (?<![^\s(,;])(?P<MINUS>[-−–!])(?=[^\W\d]|["“„«(])
    | (?P<OPEN>\() | (?P<CLOSE>\)) | (?P<COMMA>,) | (?P<AND>&+)
    | (?P<OR>\|+ | (?<=[^\W\d]{2})(?<!\b[aA][nN][dD])/(?=[^\W\d]{2}))
    | (?P<STOP>[;\n—] | [.:](?!\S) | (?<=\s)[-–]+(?=\s))""",
    re.VERBOSE,
)


class Lexicon:
    """A glossary together with the terms that models, captions and teachers have made known."""

    def __init__(self, glossary: Glossary, known: frozenset[str]) -> None:
        self.glossary = glossary
        self.known = known
        # Later entries win: a known term overrides the glossary, and nothing overrides grammar.
        meanings = {key: (Kind.TERM, term) for key, term in glossary.spellings.items()}
        for kind, phrases in (
            (Kind.FILLER, glossary.filler),
            (Kind.JOIN, glossary.joining),
            (Kind.PLACE, glossary.places),
        ):
            meanings |= {key: (kind, "") for key in map(key_of, phrases) if key not in meanings}
        for term in sorted(known, key=lambda term: (term in glossary.entries, term)):
            meanings[key_of(term)] = (Kind.TERM, term)
        for kind, phrases in _GRAMMAR.items():
            meanings |= {key_of(phrase): (kind, "") for phrase in phrases}
        self._meanings: dict[Key, tuple[Kind, str]] = meanings
        self._longest: dict[str, int] = {}
        for key in filter(None, meanings):
            self._longest[key[0]] = max(len(key), self._longest.get(key[0], 0))

    def pieces(self, text: str) -> Iterator[Piece]:
        position = 0
        for sign in _SIGNS.finditer(text):
            yield from self.words(text[position : sign.start()])
            name = str(sign.lastgroup)
            yield Piece(Kind[name], sign[name])
            position = sign.end()
        yield from self.words(text[position:])

    def words(self, text: str) -> Iterator[Piece]:
        """The longest phrase that has a meaning is taken first: "sand ripples" before "sand"."""
        words = tokenize(text)
        keys = tuple(map(singular, words))
        start = 0
        while start < len(words):
            end = min(len(words), start + self._longest.get(keys[start], 1))
            while end > start + 1 and keys[start:end] not in self._meanings:
                end -= 1
            kind, term = self._meanings.get(keys[start:end], (Kind.NEW, keys[start]))
            piece = Piece(kind, " ".join(words[start:end]), term)
            yield from self._new_word(piece) if kind is Kind.NEW else [piece]
            start = end

    def _new_word(self, word: Piece) -> list[Piece]:
        """Reads "unlayered" and "veinless" as "layer free" and "vein free"."""
        if lacking := _LACKING.fullmatch(word.text):
            stem = lacking[1] or lacking[2]
            if term := self.glossary.spellings.get((singular(stem),)):
                return [Piece(Kind.TERM, stem, term), Piece(Kind.FREE, "free")]
        return [word]


def lexicon_of(glossary: Glossary, known_terms: Collection[str]) -> Lexicon:
    return _cached_lexicon(glossary, frozenset(known_terms))


_cached_lexicon = lru_cache(maxsize=16)(Lexicon)
