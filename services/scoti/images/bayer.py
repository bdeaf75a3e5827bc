"""Recognise a raw colour mosaic that is stored as a grey picture, and give it back its colour."""

from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scoti.images.metadata import Metadata

# The row and column, within each 2 × 2 cell, of the red, the two green and the blue pixels.
Pattern = tuple[tuple[int, int], ...]

RGGB: Pattern = ((0, 0), (0, 1), (1, 0), (1, 1))
# These share one sensor, and their subframes start on whole cells.
_RGGB_CAMERAS = ("MAST_", "MAHLI", "MARDI", "MCZ", "SHERLOC_WATSON")

_LEAST_SIDE = 32
_LARGEST_SENSOR = 21_000_000


def fits_a_sensor(width: int, height: int) -> bool:
    return min(width, height) >= _LEAST_SIDE and width * height <= _LARGEST_SENSOR


def camera_pattern(file_name: str, metadata: Metadata) -> Pattern | None:
    """None too for a name that goes on after the product id, as that of a turned copy does."""
    is_original = PurePath(file_name).stem.upper().endswith(metadata.product_id.upper())
    return RGGB if is_original and metadata.camera.startswith(_RGGB_CAMERAS) else None


def find_pattern(grey: NDArray[Any], known: Pattern | None) -> Pattern | None:
    """In a mosaic one diagonal of each cell is equal (green), and the other differs steadily."""
    height, width = grey.shape
    step = 2 * max(1, min(height, width) // 256)
    places = [(0, 0), (0, 1), (1, 0), (1, 1)]
    cells = {
        (row, column): grey[row : height - 1 + row : step, column : width - 1 + column : step]
        for row, column in places
    }
    means = {place: float(cell.mean(dtype=np.float64)) for place, cell in cells.items()}
    for first, second, *greens in ([*places[::3], *places[1:3]], [*places[1:3], *places[::3]]):
        # Where the order is not known: Mars is redder than it is blue, except around sunset.
        blue, red = sorted([first, second], key=means.__getitem__)
        gap = means[red] - means[blue]
        if gap > 0.03 * abs(means[red]) and abs(means[greens[0]] - means[greens[1]]) < gap / 4:
            differences = cells[red].astype(np.float64) - cells[blue]
            if (differences > 0).mean() > 2 * (differences < 0).mean() and _is_periodic(
                grey, red, blue, gap
            ):
                return known if known and [*known[1:3]] == greens else (red, *greens, blue)
    return None


def _is_periodic(
    grey: NDArray[Any], red: tuple[int, int], blue: tuple[int, int], gap: float
) -> bool:
    """A smooth slope also makes two corners differ, but it does not come back in the next cell."""
    shift = (2 * (blue[0] - red[0]), 2 * (blue[1] - red[1]))
    here = grey[2 + red[0] : -4 : 2, 2 + red[1] : -4 : 2]
    beyond = grey[2 + red[0] + shift[0] :: 2, 2 + red[1] + shift[1] :: 2]
    beyond = beyond[: here.shape[0], : here.shape[1]]
    return bool(abs(here.mean(dtype=np.float64) - beyond.mean(dtype=np.float64)) < gap / 2)


def demosaic(grey: NDArray[Any], pattern: Pattern) -> NDArray[Any]:
    """Interpolate each colour between its own pixels. `grey` is uint8 or float32."""
    height, width = grey.shape
    planes = []
    for row, column in pattern:
        plane = Image.fromarray(np.pad(grey[row::2, column::2], 2, mode="edge"))
        left, top = 2.25 - column / 2, 2.25 - row / 2
        box = (left, top, left + width / 2, top + height / 2)
        planes.append(np.asarray(plane.resize((width, height), Image.Resampling.BILINEAR, box)))
    red, green, other_green, blue = planes
    green = ((green.astype(np.float32) + other_green) / 2).astype(grey.dtype)
    return np.dstack([red, green, blue])
