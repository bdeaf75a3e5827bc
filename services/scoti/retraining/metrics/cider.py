"""CIDEr-D (Vedantam et al., 2015), with n-gram rarity taken from the references that are scored."""

import math
from collections import Counter
from collections.abc import Sequence

from scoti.retraining.metrics.ngrams import ORDERS, Words, count_ngrams

LENGTH_SPREAD = 6.0
SCALE = 10

Weights = dict[tuple[str, ...], float]


class Cider:
    def __init__(self, references: Sequence[Sequence[Words]]) -> None:
        self._images = len(references)
        self._images_with: Counter[tuple[str, ...]] = Counter()
        for image in references:
            self._images_with.update(
                {ngram for words in image for n in ORDERS for ngram in count_ngrams(words, n)}
            )

    def __call__(self, caption: Words, references: Sequence[Words]) -> float:
        total = sum(self._against(caption, reference) for reference in references)
        return SCALE * total / len(references)

    def _against(self, caption: Words, reference: Words) -> float:
        cosines = [
            _clipped_cosine(self._weigh(caption, n), self._weigh(reference, n)) for n in ORDERS
        ]
        gap = len(caption) - len(reference)
        return sum(cosines) / len(ORDERS) * math.exp(-(gap**2) / (2 * LENGTH_SPREAD**2))

    def _weigh(self, words: Words, order: int) -> Weights:
        return {
            ngram: count * math.log(self._images / max(1, self._images_with[ngram]))
            for ngram, count in count_ngrams(words, order).items()
        }


def _clipped_cosine(caption: Weights, reference: Weights) -> float:
    norms = math.hypot(*caption.values()) * math.hypot(*reference.values())
    shared = sum(min(caption.get(ngram, 0), weight) * weight for ngram, weight in reference.items())
    return shared / norms if norms else 0.0
