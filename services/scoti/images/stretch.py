"""The contrast stretch: one straight line for all channels, whatever the file's bit depth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scoti.errors import BadInput
from scoti.images.raster import Raster

_CLIPPED_SHARE = 0.005
_HEADROOM = 0.04
# A flat frame holds only noise, so the window never narrows past this many grey steps,
# or past this share of the frame's brightness.
_LEAST_STEPS = 48
_LEAST_CONTRAST = 0.1
# Raising the black point of a colour frame would exaggerate its colour.
_COLOUR_MARGIN = 2.0
# Labels and ISIS mark gaps with huge floats, or the lowest 16-bit integers, and may not say so.
_HUGE = 9e29
_ISIS_SPECIAL_INT16 = -32764
# A fill value lies this many times the scene's whole range away from the scene.
_FILL_DISTANCE = 4
_STRIP_PIXELS = 2_000_000


@dataclass(frozen=True)
class Window:
    """The pixel values that are shown as black and as white."""

    black: float
    white: float

    def apply(self, values: NDArray[np.float32]) -> NDArray[np.uint8]:
        scaled = (values - self.black) * (255 / (self.white - self.black)) + 0.5
        return np.clip(scaled, 0, 255).astype(np.uint8)


def _choose_window(low: float, high: float, colour_spread: float, step: float) -> Window:
    """`colour_spread` is the range of the channels' means; `step` is the gap between values."""
    floor = min(low, 0.0)
    black = max(floor, low - _COLOUR_MARGIN * colour_spread)
    white = high + _HEADROOM * (high - black)
    width = max(white - black, _LEAST_STEPS * step, _LEAST_CONTRAST * abs(high)) or 1.0
    black = max(floor, (black + white - width) / 2)
    return Window(black, black + width)


def stretch_bytes(image: Image.Image, sample: Image.Image) -> Image.Image:
    """Stretch an L or RGB image by the histogram of `sample`, a reduced copy of it."""
    counts = np.array(sample.histogram()).reshape(-1, 256)
    levels = np.arange(256, dtype=np.float32)
    shares = counts.sum(axis=0).cumsum() / counts.sum()
    low, high = np.searchsorted(shares, [_CLIPPED_SHARE, 1 - _CLIPPED_SHARE])
    spread = np.ptp(counts @ levels / counts.sum(axis=1))
    window = _choose_window(float(low), float(high), float(spread), step=1.0)
    return image.point(window.apply(levels).tolist() * len(counts))


def stretch_raster(raster: Raster, reduction: int, step: float) -> Image.Image:
    """Stretch deep pixels as `stretch_bytes` would their 8-bit copy. Gaps come out black."""
    sample = np.concatenate([_reduce(strip, reduction) for strip in _strips(raster, reduction)])
    if np.isnan(sample).any(axis=1).all() and reduction > 1:
        return stretch_raster(raster, 1, step)
    sample = sample[~np.isnan(sample).any(axis=1)]
    if not sample.size:
        raise BadInput("every pixel is marked as missing. Use another version of the product.")
    low, high = np.quantile(sample, [_CLIPPED_SHARE, 1 - _CLIPPED_SHARE])
    spread = np.ptp(sample.mean(axis=0, dtype=np.float64))
    window = _choose_window(float(low), float(high), float(spread), step)
    height, width, _ = raster.values.shape
    image, top = Image.new("L" if sample.shape[1] == 1 else "RGB", (width, height)), 0
    for strip in _strips(raster, reduction):
        shown = window.apply(np.nan_to_num(strip, copy=False, nan=window.black))
        image.paste(Image.fromarray(shown[..., 0] if image.mode == "L" else shown), (0, top))
        top += len(strip)
    return image


def grey_step(raster: Raster) -> float:
    """The gap between neighbouring values: 257 for 8-bit data that was saved in 16 bits."""
    levels = np.unique(_scattered(raster))
    if len(levels) > 2:
        return min(float(np.diff(levels).min()), 257)
    return float(raster.values.dtype.kind != "f")


def with_unlabelled_gaps(raster: Raster) -> Raster:
    """A fill value that nothing declares, such as 65535 or -9999, would flatten the scene."""
    levels, counts = np.unique(_scattered(raster), return_counts=True)
    if len(levels) < _LEAST_STEPS:
        return raster
    reach = _FILL_DISTANCE * (levels[-2] - levels[1])
    fills = [
        float(-levels[end] if raster.inverted else levels[end])
        for end, beside in ((0, 1), (-1, -2))
        if abs(levels[end] - levels[beside]) > reach and counts[end] > 0.001 * counts.sum()
    ]
    return replace(raster, missing=(*raster.missing, *fills))


def _scattered(raster: Raster) -> NDArray[np.float32]:
    """Some values from all over the raster, with none from its gaps."""
    stride = max(1, round((raster.values.size / 50_000) ** 0.5))
    values = as_floats(raster, np.s_[::stride, ::stride])
    return values[~np.isnan(values)]


def as_floats(raster: Raster, part: tuple[slice, ...] = ()) -> NDArray[np.float32]:
    """A part of the raster with NaN in its gaps."""
    stored = raster.values[part]
    with np.errstate(over="ignore", invalid="ignore"):
        values = stored.astype(np.float32, order="C")
        if stored.dtype.kind == "f":
            values[np.abs(values) > _HUGE] = np.nan
        elif stored.dtype.kind == "i" and stored.itemsize == 2:
            values[stored <= _ISIS_SPECIAL_INT16] = np.nan
        for constant in set(raster.missing):
            values[values == np.float32(constant)] = np.nan
    return -values if raster.inverted else values


def _strips(raster: Raster, multiple: int) -> Iterator[NDArray[np.float32]]:
    """A mosaic as floats would take several times the memory that it does as stored."""
    height, width, bands = raster.values.shape
    lines = multiple * max(1, _STRIP_PIXELS // (width * bands * multiple))
    for top in range(0, height, lines):
        strip = as_floats(raster, (slice(top, top + lines),))
        yield strip if bands in {1, 3} else strip.mean(axis=2, keepdims=True)


def _reduce(strip: NDArray[np.float32], factor: int) -> NDArray[np.float32]:
    planes = [Image.fromarray(plane).reduce(factor) for plane in strip.transpose(2, 0, 1)]
    return np.stack([np.asarray(plane).ravel() for plane in planes], axis=1)
