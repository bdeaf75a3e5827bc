"""Tells blank and corrupt frames by their pixels. To a model they are merely very unusual."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scoti.downlink.frames import Flaw

_SIDE = 128
# Grey levels, after the contrast stretch.
_FLAT = 3.0
_MISSING_SHARE = 0.2


def flaw_of(image: Image.Image) -> Flaw:
    # Picking pixels, unlike averaging them, leaves noise as noise.
    size = (min(image.width, _SIDE), min(image.height, _SIDE))
    grey = np.asarray(image.convert("L").resize(size, Image.Resampling.NEAREST), np.float32)
    # Less the lines' and columns' own levels, a ramp or a pattern of stripes is flat too.
    relief = grey - grey.mean(axis=0) - grey.mean(axis=1, keepdims=True)
    if min(size) < 8 or relief.std() < _FLAT:
        return Flaw.BLANK
    if min(_continuity(grey), _continuity(grey.T)) < 0.1:
        return Flaw.NOISE
    if _has_gap(grey) or _has_gap(grey.T):
        return Flaw.PARTLY_MISSING
    return Flaw.NONE


def _continuity(grey: NDArray[np.float32]) -> float:
    """The correlation of each line with the next: near 1 in a picture, and near 0 in noise."""
    return 1 - float(np.square(np.diff(grey, axis=0)).mean() / (2 * grey.var()))


def _has_gap(grey: NDArray[np.float32]) -> bool:
    """Lost packets leave flat lines that cut off a picture along its whole width."""
    flat = np.ptp(grey, axis=1) <= 1
    if flat.mean() < _MISSING_SHARE:
        return False
    # Sky or shadow meets the rest along a horizon, which is neither straight nor sudden.
    steps = np.abs(grey[3:] - grey[:-3])[flat[3:] != flat[:-3]]
    return bool(((steps > _FLAT).mean(axis=1) > 0.9).any())
