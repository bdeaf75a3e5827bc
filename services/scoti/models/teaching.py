"""Learns a new term from a few marked images, as a linear function of their embeddings."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scoti.errors import BadInput

Floats = NDArray[np.float32]

# What is believed before any answer: a term is rare, and its logit varies by about this much.
_PRIOR_LOGIT, _PRIOR_VARIANCE = -3.5, 8.0
_SHRINKAGE = 10.0


class Background:
    """How the archive's images usually vary. A term is told by what is unusual about its own."""

    def __init__(self, sample: ArrayLike) -> None:
        images = np.asarray(sample, np.float32)
        count, size = images.shape
        self._centre = images.sum(0) / (count + 1)
        offsets = images - self._centre
        # As if 50 more images had been seen, which vary evenly: a small archive says little.
        variance = (np.square(offsets).sum(0) + 50 / size) / (count + 50)
        self._spread = np.sqrt(variance) + 0.1 * np.sqrt(variance.mean())
        offsets /= self._spread
        covariance = offsets.T @ offsets / (count + 50)
        self._precision = np.linalg.inv(covariance + _SHRINKAGE * np.eye(size, dtype=np.float32))
        self._usual = float(np.sum(self._precision * covariance)) * (count + 50), count

    def fit(self, embeddings: ArrayLike, shows: ArrayLike) -> tuple[Floats, float]:
        """Logistic regression with a Gaussian prior, solved on the marked images' kernel."""
        truth = np.asarray(shows, bool)
        if not truth.any():
            raise BadInput("A term needs at least one image that shows it.")
        marked = (np.asarray(embeddings, np.float32) - self._centre) / self._spread
        # A term lives in the few kinds of patch that all of its examples have more of than usual.
        focus = np.minimum(marked[truth], 2).mean(0).clip(min=0) + 0.3
        directions = (marked * focus) @ self._precision * focus
        kernel = (directions @ marked.T).astype(np.float64)
        # The prior's variance is that of a usual image's logit, whatever the focus.
        total, count = self._usual
        unfocused = float(np.sum(marked @ self._precision * marked))
        usual = (total + unfocused) / (count + len(truth))
        scale = _PRIOR_VARIANCE * unfocused / (usual * kernel.trace() + 1e-12)
        kernel = scale * kernel + 1
        # The loss curves by a quarter at most, so each of these steps lowers it.
        step = np.linalg.inv(np.eye(len(truth)) + kernel / 4)
        pulls = np.zeros(len(truth))
        for _ in range(200):
            logits = kernel @ pulls
            pulls = step @ (logits / 4 + truth - _sigmoid(logits + _PRIOR_LOGIT))
        weights = (scale * pulls @ directions / self._spread).astype(np.float32)
        return weights, float(_PRIOR_LOGIT + pulls.sum() - self._centre @ weights)


def fit_term(
    embeddings: ArrayLike, shows: ArrayLike, background: ArrayLike
) -> tuple[Floats, float]:
    """Gives the weights and bias that `term_probabilities` takes.

    `background` is a sample of the archive, of a few thousand images at most. It may be empty.
    """
    size = np.shape(embeddings)[1]
    return Background(np.reshape(background, (-1, size))).fit(embeddings, shows)


def term_probabilities(embeddings: ArrayLike, weights: Floats, bias: float) -> Floats:
    return _sigmoid(np.asarray(embeddings, np.float32) @ weights + bias).astype(np.float32)


def least_sure(probabilities: ArrayLike, count: int) -> NDArray[np.intp]:
    """The places of the images to ask about next: those whose probability is nearest a half."""
    return np.argsort(np.abs(np.asarray(probabilities) - 0.5), kind="stable")[:count]


def _sigmoid(logits: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.exp(-np.logaddexp(0, -logits))  # type: ignore[no-any-return]
