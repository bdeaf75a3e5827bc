"""Runs of one to four words."""

from collections import Counter
from collections.abc import Sequence

Words = Sequence[str]
ORDERS = (1, 2, 3, 4)


def count_ngrams(words: Words, order: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(words[at : at + order]) for at in range(len(words) - order + 1))
