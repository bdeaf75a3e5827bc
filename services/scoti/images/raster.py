"""Pixels as a file stores them, and the checks that they are what the label says."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoti.errors import BadInput

_PADDING = b"\0 \r\n\x1a"


@dataclass(frozen=True)
class Raster:
    """`values` is [lines, samples, bands], of any number type. `missing` values mark gaps."""

    values: NDArray[Any]
    missing: tuple[float, ...] = ()
    # Low values are bright.
    inverted: bool = False


def missing_values(constants: Iterable[object], dtype: np.dtype[Any]) -> tuple[float, ...]:
    """The numbers among a label's special constants, which may also be words such as NULL."""
    numbers = []
    for constant in constants:
        for value in constant if isinstance(constant, tuple | list) else [constant]:
            with suppress(ValueError, OverflowError):
                number = float(int(str(value), 16) if str(value)[:2] == "0x" else str(value))
                # A constant too large for the type is the pixel's bits, written as an integer.
                bits = 8 * dtype.itemsize
                if dtype.kind != "u" and 2 ** (bits - 1) <= number < 2**bits:
                    word = np.array(int(number), dtype=f"u{dtype.itemsize}")
                    number = float(word.view(dtype.newbyteorder("=")))
                numbers.append(number)
    return tuple(numbers)


def check_length(data: Path, needed: int, declared: int | None = None) -> None:
    """The pixels end at byte `needed`. The label gives `declared` as the whole file's size."""
    size = data.stat().st_size
    if size < needed:
        raise BadInput(
            f"the file is cut short: it has {size:,} bytes, and its label needs {needed:,}. "
            "Download it again."
        )
    if declared is None or size <= (declared := max(declared, needed)):
        return
    with data.open("rb") as file:
        file.seek(declared)
        excess = file.read(4096)
    if excess.strip(_PADDING) and not excess.startswith(b"LBLSIZE"):
        raise BadInput(
            f"the file has {size:,} bytes where its label gives {declared:,}, so its pixels are "
            "shifted. Download it again, as binary and not as text."
        )


def check_byte_order(values: NDArray[Any]) -> None:
    """Refuse numbers that are noise as labelled, but a picture with their bytes swapped."""
    if values.itemsize == 1 or values.shape[1] < 16:
        return
    lines = values[:: max(1, len(values) // 32), :2048, 0]
    if values.dtype.kind == "f":
        is_swapped = _absurd_share(lines) > 0.2 and _absurd_share(lines.byteswap()) < 0.02
    else:
        as_labelled = _roughness(lines)
        is_swapped = as_labelled > 0.6 and _roughness(lines.byteswap()) < 0.6 * as_labelled
    if is_swapped:
        raise BadInput(
            "its pixels are noise in the byte order that the label gives, and a picture in the "
            "other. Correct the label's sample type, or download the product again."
        )


def _absurd_share(lines: NDArray[Any]) -> float:
    """Of floats too small or too large for a measurement. Still larger ones mark gaps."""
    sizes = np.abs(lines[np.isfinite(lines) & (lines != 0)])
    return float(((sizes < 1e-12) | ((sizes > 1e12) & (sizes < 1e29))).sum() / lines.size)


def _roughness(lines: NDArray[Any]) -> float:
    """Near 0 for a smooth picture, and above 1 for noise."""
    numbers = lines.astype(np.float64)
    spread = np.abs(numbers - numbers.mean()).mean()
    return float(np.abs(np.diff(numbers)).mean() / spread) if spread else 0.0
