"""Corpus BLEU (Papineni et al., 2002), unsmoothed, against the reference closest in length.

This measures captions. The formula that ranks images is `scoti.bleu`.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from scoti.retraining.metrics.ngrams import ORDERS, Words, count_ngrams


def bleu_counts(caption: Words, references: Sequence[Words]) -> list[int]:
    """Matched n-grams by order, all n-grams by order, and the reference's length.

    A corpus's counts are the sum of its captions' counts.
    """
    matched, total = [], []
    for order in ORDERS:
        ngrams = count_ngrams(caption, order)
        allowed = reduce(or_, (count_ngrams(reference, order) for reference in references))
        matched.append((ngrams & allowed).total())
        total.append(ngrams.total())
    closest = min(map(len, references), key=lambda length: (abs(length - len(caption)), length))
    return [*matched, *total, closest]


def bleu_from_counts(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """BLEU-1 to BLEU-4 along the last axis."""
    matched, total, reference_length = np.split(counts, [len(ORDERS), 2 * len(ORDERS)], axis=-1)
    precisions = matched / np.maximum(total, 1)
    brevity = np.exp(np.minimum(0, 1 - reference_length / np.maximum(total[..., :1], 1)))
    return np.asarray(brevity * np.cumprod(precisions, axis=-1) ** (1 / np.array(ORDERS)))
