"""Average precision. Images with equal scores count as one step, as in scikit-learn."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def average_precision(relevant: ArrayLike, scores: ArrayLike) -> float:
    """NaN where no image is relevant."""
    return float(resampled_precision(relevant, scores, np.ones(np.shape(scores))))


def resampled_precision(
    relevant: ArrayLike, scores: ArrayLike, copies: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The average precision of each row of `copies`, which says how often each image counts."""
    falling = -np.asarray(scores, dtype=np.float64)
    order = np.argsort(falling)
    step_ends = np.searchsorted(falling[order], falling[order], side="right") - 1
    ranked = copies[..., order]
    hits = ranked * np.asarray(relevant, dtype=bool)[order]
    precisions = hits.cumsum(axis=-1) / np.maximum(ranked.cumsum(axis=-1), 1)
    with np.errstate(invalid="ignore"):
        return np.asarray((hits * precisions[..., step_ends]).sum(axis=-1) / hits.sum(axis=-1))
