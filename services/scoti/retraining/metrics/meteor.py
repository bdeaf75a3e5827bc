"""METEOR (Lavie and Agarwal, 2007) on exact words and Snowball stems, with no synonyms."""

from collections.abc import Sequence
from functools import lru_cache

import snowballstemmer

from scoti.retraining.metrics.ngrams import Words

RECALL_WEIGHT = 0.9
PENALTY_POWER = 3
GREATEST_PENALTY = 0.5


def meteor(caption: Words, references: Sequence[Words]) -> float:
    return max(_against(caption, reference) for reference in references)


def _against(caption: Words, reference: Words) -> float:
    partners = _align(caption, reference)
    if not partners:
        return 0.0
    precision, recall = len(partners) / len(caption), len(partners) / len(reference)
    mean = precision * recall / (RECALL_WEIGHT * precision + (1 - RECALL_WEIGHT) * recall)
    chunks = sum(partners.get(place - 1) != partner - 1 for place, partner in partners.items())
    return mean * (1 - GREATEST_PENALTY * (chunks / len(partners)) ** PENALTY_POWER)


def _align(caption: Words, reference: Words) -> dict[int, int]:
    """Pairs places in the caption with places in the reference, from the end as NLTK does."""
    partners: dict[int, int] = {}
    free = list(reversed(range(len(reference))))
    for form in (str, _stem):
        for place in reversed(range(len(caption))):
            equal = [other for other in free if form(reference[other]) == form(caption[place])]
            if equal and place not in partners:
                partners[place] = equal[0]
                free.remove(equal[0])
    return partners


@lru_cache(maxsize=10_000)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))
