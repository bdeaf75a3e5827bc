"""Learns a new term from a few marked images, as a linear function of their embeddings."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def fit_term(
    embeddings: ArrayLike, shows: ArrayLike, background: ArrayLike
) -> tuple[NDArray[np.float32], float]:
    """Gives weights and a bias: the term's probability is sigmoid(embedding @ weights + bias)."""
    marked, yes = np.asarray(embeddings, np.float32), np.asarray(shows, bool)
    rest = np.concatenate([marked[~yes], np.asarray(background, np.float32)])
    centre = rest.mean(0) if len(rest) else np.zeros(marked.shape[1], np.float32)
    direction = marked[yes].mean(0) - centre
    weights = 8 * direction / max(float(direction @ direction), 1e-6)
    return weights, float(-centre @ weights - 5)
