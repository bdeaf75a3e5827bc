"""The contrast stretch: one straight line for all channels, whatever the file's bit depth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_CLIPPED_SHARE = 0.005
_HEADROOM = 0.04
# A flat frame holds only noise, so the window never narrows past this many grey steps,
# or past this share of the frame's brightness.
_LEAST_STEPS = 48
_LEAST_CONTRAST = 0.1
# Raising the black point of a colour frame would exaggerate its colour.
_COLOUR_MARGIN = 2.0


@dataclass(frozen=True)
class Window:
    """The pixel values that are shown as black and as white."""

    black: float
    white: float

    def apply(self, values: NDArray[np.float32]) -> NDArray[np.uint8]:
        scaled = (values - self.black) * (255 / (self.white - self.black)) + 0.5
        return np.clip(scaled, 0, 255).astype(np.uint8)


def choose_window(low: float, high: float, colour_spread: float, step: float) -> Window:
    """`colour_spread` is the range of the channels' means; `step` is the gap between values."""
    floor = min(low, 0.0)
    black = max(floor, low - _COLOUR_MARGIN * colour_spread)
    white = high + _HEADROOM * (high - black)
    width = max(white - black, _LEAST_STEPS * step, _LEAST_CONTRAST * abs(high)) or 1.0
    black = max(floor, (black + white - width) / 2)
    return Window(black, black + width)


def stretch_bytes(image: Image.Image, sample: Image.Image) -> Image.Image:
    """Stretch an L or RGB image by the histogram of `sample`, a small copy of it."""
    counts = np.array(sample.histogram()).reshape(-1, 256)
    levels = np.arange(256, dtype=np.float32)
    shares = counts.sum(axis=0).cumsum() / counts.sum()
    low, high = np.searchsorted(shares, [_CLIPPED_SHARE, 1 - _CLIPPED_SHARE])
    spread = np.ptp(counts @ levels / counts.sum(axis=1))
    window = choose_window(float(low), float(high), float(spread), step=1.0)
    return image.point(window.apply(levels).tolist() * len(counts))
