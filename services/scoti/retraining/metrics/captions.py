"""The papers' seven caption metrics, for captions as text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scoti._scorer import tokenize
from scoti.retraining.metrics.bleu import bleu_counts, bleu_from_counts
from scoti.retraining.metrics.cider import Cider
from scoti.retraining.metrics.meteor import meteor
from scoti.retraining.metrics.rouge import rouge_l

CAPTION_METRICS = ("BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "METEOR", "ROUGE-L", "CIDEr")
VARIANTS = (
    "corpus BLEU, unsmoothed; METEOR on exact words and Snowball stems, without synonyms; "
    "ROUGE-L with beta 1.2; CIDEr-D"
)

References = Sequence[Sequence[str]]


class CaptionTally:
    """Each image's share of every metric, so that a resampled corpus is scored by one product."""

    def __init__(self, captions: Sequence[str], references: References) -> None:
        reference_words = [[tokenize(text) for text in image] for image in references]
        cider = Cider(reference_words)
        pairs = list(zip(map(tokenize, captions), reference_words, strict=True))
        self._counts = np.array([bleu_counts(*pair) for pair in pairs], dtype=np.float64)
        self._scores = np.array([(meteor(*pair), rouge_l(*pair), cider(*pair)) for pair in pairs])

    def __call__(self, copies: NDArray[np.float64]) -> NDArray[np.float64]:
        """CAPTION_METRICS along the last axis, of corpora with so many copies of each image."""
        means = copies @ self._scores / copies.sum(axis=-1, keepdims=True)
        return np.concatenate([bleu_from_counts(copies @ self._counts), means], axis=-1)


def caption_scores(captions: Sequence[str], references: References) -> dict[str, float]:
    """All seven metrics by name, for at least one image, each with at least one reference."""
    scores = CaptionTally(captions, references)(np.ones(len(captions)))
    return dict(zip(CAPTION_METRICS, scores.tolist(), strict=True))


def corpus_bleu(captions: Sequence[str], references: References, order: int = 4) -> float:
    """One BLEU alone, which is quick enough to take after every epoch."""
    counts = [
        bleu_counts(tokenize(caption), [tokenize(text) for text in image])
        for caption, image in zip(captions, references, strict=True)
    ]
    return float(bleu_from_counts(np.sum(counts, axis=0, dtype=np.float64))[order - 1])
