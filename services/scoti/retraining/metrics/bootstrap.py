"""Intervals from resampling the images."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A measured value with its 95% percentile interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def resample(images: int) -> NDArray[np.float64]:
    """Copies of each image: the first row is the sample itself, and the others are drawn from it.

    The seed is fixed, so a report can be made again and two models meet the same draws.
    """
    drawn = np.random.default_rng(0).multinomial(images, np.full(images, 1 / images), RESAMPLES)
    return np.vstack([np.ones(images), drawn])


def estimate(values: NDArray[np.float64]) -> Estimate:
    """From a statistic of each row of `resample`. Draws on which it is NaN are left out."""
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return Estimate(float(values[0]), float(low), float(high))
