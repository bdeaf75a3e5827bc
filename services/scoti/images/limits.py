"""How large an input may be. Each limit is checked before the memory or disk is spent."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from scoti.errors import BadInput

MAX_PIXELS = 250_000_000
MAX_SIDE = 250_000
MAX_FILE_BYTES = 2 * 1024**3
MAX_LABEL_BYTES = 1024**2
MAX_VIEWS = 320

MAX_ARCHIVE_BYTES = 200 * 1024**3
MAX_ARCHIVE_MEMBERS = 1_000_000
MAX_EXPANSION = 200
# Blank frames compress very well, so a small archive may always grow to this size.
FREE_EXPANSION_BYTES = 256 * 1024**2


_LARGE_BYTES = 128 * 1024**2
_ONE_LARGE_IMAGE = threading.RLock()

# A reader calls this with a width, a height and the bytes of one pixel before it reads pixels.
Admit = Callable[[int, int, int], None]


@contextmanager
def admission() -> Iterator[Admit]:
    """Refuse what is past the limits, and bound memory by making large images take turns."""
    with ExitStack() as held:

        def admit(width: int, height: int, bytes_per_pixel: int) -> None:
            _check_dimensions(width, height, bytes_per_pixel)
            if width * height * bytes_per_pixel > _LARGE_BYTES:
                held.enter_context(_ONE_LARGE_IMAGE)

        yield admit


def _check_dimensions(width: int, height: int, bytes_per_pixel: int) -> None:
    if width < 1 or height < 1 or bytes_per_pixel < 1:
        raise BadInput("its header gives it no pixels. Download the file again.")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise BadInput(
            f"{width} × {height} pixels is past the limit of {MAX_PIXELS // 10**6} megapixels "
            f"and {MAX_SIDE:,} on a side. Split or reduce the image."
        )
    if width * height * bytes_per_pixel > MAX_FILE_BYTES:
        raise BadInput(
            f"its pixels take more than the limit of {MAX_FILE_BYTES // 1024**3} GiB. "
            "Split the image, or save it with fewer bands or bits."
        )
