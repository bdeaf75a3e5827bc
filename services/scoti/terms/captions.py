"""What a caption says about terms, and what a person's edit of a model's caption corrects."""

from collections.abc import Collection
from typing import NamedTuple

from scoti.terms.glossary import Glossary
from scoti.terms.pieces import lexicon_of
from scoti.terms.things import caption_things


class CaptionTerms(NamedTuple):
    named: frozenset[str]
    denied: frozenset[str]


def caption_terms(
    caption: str, glossary: Glossary, known_terms: Collection[str] = ()
) -> CaptionTerms:
    """The terms that a caption names or implies, and those that it rules out.

    A word that the glossary lacks is a term too, in the singular. `known_terms` is needed only
    for taught terms, which may have several words or override the glossary.
    """
    named: set[str] = set()
    denied: set[str] = set()
    for thing in caption_things(caption, lexicon_of(glossary, known_terms)):
        terms = [word.term for word in thing.words if not word.term.isdecimal()]
        if not thing.negator:
            named.update(terms, *map(glossary.implied, terms))
        elif terms:
            # "no dark toned boulders" says nothing against other dark things.
            denied.update(terms[-1:], glossary.narrower(terms[-1]))
    return CaptionTerms(frozenset(named), frozenset(denied - named))


def corrections(
    accepted: str, edited_from: str, glossary: Glossary, known_terms: Collection[str] = ()
) -> dict[str, float]:
    """The probabilities that an accepted caption settles. Other terms keep the model's."""
    said = caption_terms(accepted, glossary, known_terms)
    taken_out = caption_terms(edited_from, glossary, known_terms).named - said.named
    return dict.fromkeys(sorted(taken_out | said.denied), 0.0) | dict.fromkeys(
        sorted(said.named), 1.0
    )
