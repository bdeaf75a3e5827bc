"""Tells blank and corrupt frames by their pixels. To an embedding they are only novel."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scoti.downlink.frames import Flaw

_SIDE = 128
# Grey levels, after the contrast stretch.
_FLAT = 3.0
_MISSING_SHARE = 0.2
_ROUGH = 0.15


def flaw_of(image: Image.Image, *, recognised: bool) -> Flaw:
    """`recognised`: the model takes it for terrain or hardware. Gravel can be as rough as noise."""
    # Picking pixels, unlike averaging them, leaves noise as noise.
    size = (min(image.width, _SIDE), min(image.height, _SIDE))
    grey = np.asarray(image.convert("L").resize(size, Image.Resampling.NEAREST), np.float32)
    # Less the lines' and columns' own levels, a ramp or a pattern of stripes is flat too.
    relief = grey - grey.mean(axis=0) - grey.mean(axis=1, keepdims=True)
    if min(size) < 8 or relief.std() < _FLAT:
        return Flaw.BLANK
    if not recognised and min(_continuity(grey), _continuity(grey.T)) < _ROUGH:
        return Flaw.NOISE
    if _has_gap(grey) or _has_gap(grey.T):
        return Flaw.PARTLY_MISSING
    return Flaw.NONE


def _continuity(grey: NDArray[np.float32]) -> float:
    """The correlation of lines two apart: near 1 in most pictures, and near 0 in noise."""
    return 1 - float(np.square(grey[2:] - grey[:-2]).mean() / (2 * grey.var()))


def _has_gap(grey: NDArray[np.float32]) -> bool:
    """Lost packets leave whole lines of one value, which the other lines hardly have."""
    flat = np.ptp(grey, axis=1) <= 1
    if not _MISSING_SHARE <= flat.mean() < 1:
        return False
    fill = np.median(grey[flat])
    # A sky can be burnt out to the brightest value, and the dark around the sun is in every line.
    return bool(fill < grey.max() - _FLAT and (np.abs(grey[~flat] - fill) <= 1).mean() < 0.25)
