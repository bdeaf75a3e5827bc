"""What a search tells its user about words that it did not take as they stand."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from scoti.terms.pieces import Lexicon, Piece
from scoti.terms.words import singular

NoteKind = Literal[
    "synonym", "broadened", "unknown", "not broadened", "place", "filter", "contradiction"
]


@dataclass(frozen=True)
class Note:
    kind: NoteKind
    word: str
    message: str
    terms: tuple[str, ...] = ()  # what was searched for in the word's place
    suggestions: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.message


def synonym(word: Piece) -> Note:
    return Note("synonym", word.text, f'"{word.text}" is read as "{word.term}".', (word.term,))


def broadened(word: Piece, terms: Sequence[str]) -> Note:
    message = f'"{word.text}" is not learned yet, so it was broadened to {_listed(terms, "and")}.'
    return Note("broadened", word.text, message, tuple(terms))


def also_broadened(word: Piece, terms: Sequence[str]) -> Note:
    message = (
        f'"{word.text}" is known for few images so far, so it was also broadened to '
        f"{_listed(terms, 'and')}. For only those few, put it in quotes."
    )
    return Note("broadened", word.text, message, tuple(terms))


def also_left_out(word: Piece) -> Note:
    message = (
        f'"{word.text}" is known for few images so far, so the rest of the query was also '
        "searched for without it. For only those few, put it in quotes."
    )
    return Note("broadened", word.text, message)


def not_broadened(word: Piece, terms: Sequence[str]) -> Note:
    message = (
        f'"{word.text}" is not learned yet, so it excludes nothing. '
        f'To exclude more than that, write: without "{" ".join(terms)}".'
    )
    return Note("not broadened", word.text, message, suggestions=tuple(terms))


def unknown(word: Piece, lexicon: Lexicon) -> Note:
    near = _near_terms(word.text, lexicon)
    advice = f"Did you mean {_listed(near, 'or')}?" if near else "Teach it, or use it in captions."
    message = f'"{word.text}" is unknown, and was left out. {advice}'
    return Note("unknown", word.text, message, suggestions=near)


def place(word: Piece) -> Note:
    message = f'"{word.text}" was left out: a search does not know where in the frame things are.'
    return Note("place", word.text, message)


def idle(word: Piece) -> Note:
    message = f'"{word.text}" names nothing that an image shows. Try "bedrock with veins".'
    return Note("unknown", word.text, message)


def bare_filter(word: str, field: str) -> Note:
    return Note("filter", word, f'"{word}" is read as the filter {field}:{word}.')


def shared_filters() -> Note:
    message = "Filters hold for every task. To filter only one, search for it by itself."
    return Note("filter", "", message)


def contradiction(term: str) -> Note:
    message = f'The query both asks for "{term}" and excludes it, so nothing can match.'
    return Note("contradiction", term, message)


def _near_terms(text: str, lexicon: Lexicon) -> tuple[str, ...]:
    """Known terms that are spelled like the text, or that have a synonym or a word that is."""
    meant = {word: term for term in sorted(lexicon.known, reverse=True) for word in term.split()}
    for term in sorted(lexicon.known & lexicon.glossary.entries.keys()):
        meant |= dict.fromkeys(lexicon.glossary.entries[term].synonyms, term)
    # A word that can be broadened is worth suggesting too.
    meant |= {term: term for term, entry in lexicon.glossary.entries.items() if entry.broader}
    meant |= {term: term for term in lexicon.known}
    # Slips of the hand seldom change the first letter, and chance likenesses mostly do.
    meant = {singular(word): term for word, term in meant.items() if word[:1] == text[:1]}
    meant.pop(singular(text), None)
    near = difflib.get_close_matches(singular(text), meant, n=6, cutoff=0.75)
    return tuple(dict.fromkeys(meant[spelling] for spelling in near))[:3]


def _listed(terms: Sequence[str], joint: str) -> str:
    return f" {joint} ".join(f'"{term}"' for term in terms)
