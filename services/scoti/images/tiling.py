"""Which parts of a picture the model looks at, and how far it may be reduced for that."""

from math import ceil

from scoti.images.limits import MAX_VIEWS

VIEW_SIDE = 224
PREVIEW_SIDE = 384

# Left, top, right and bottom, as shares of the picture.
Box = tuple[float, float, float, float]

_PANORAMA_ASPECT = 1.9
# Mastcam, MAHLI and Mastcam-Z, with room for a border.
_LARGEST_COMMON_FRAME = (1700, 1250)
# SuperCam, the Mars 2020 engineering cameras whole and binned, and Ingenuity.
_LARGE_FRAMES = [(2048, 2048), (5120, 3840), (2560, 1920), (4208, 3120)]
_SMALLEST_TILE = 200


def tile_boxes(width: int, height: int, is_mosaic: bool = False) -> list[Box]:
    """The whole of a camera frame; for a mosaic, half-overlapping squares in halving sizes.

    Frames of any size may lie in a mosaic, and a feature shows best in a tile about its own size.
    """
    short, long = sorted((width, height))
    is_panorama = long >= _PANORAMA_ASPECT * short and long >= 2 * _SMALLEST_TILE
    if not (is_mosaic or is_panorama) and _is_frame(long, short):
        return [(0, 0, 1, 1)]
    side = max(short, _SMALLEST_TILE / 2, 2 * long / MAX_VIEWS)
    boxes = _grid(width, height, side) if is_panorama else [(0.0, 0.0, 1.0, 1.0)]
    while (side := side / 2) >= _SMALLEST_TILE:
        level = _grid(width, height, side)
        if len(boxes) + len(level) > MAX_VIEWS:
            # The last size is the smallest that still fits, if that is worth its cost.
            larger = (_grid(width, height, side * growth) for growth in (1.15, 1.3, 1.5))
            return boxes + next((g for g in larger if len(boxes) + len(g) <= MAX_VIEWS), [])
        boxes += level
    return boxes


def reduction(width: int, height: int) -> int:
    """The largest power of two that leaves enough pixels for every view and for the preview."""
    left, top, right, bottom = tile_boxes(width, height)[-1]
    spare = min(
        (right - left) * width / VIEW_SIDE,
        (bottom - top) * height / VIEW_SIDE,
        max(width, height) / PREVIEW_SIDE,
    )
    return 1 << (max(1, int(spare)).bit_length() - 1)


def _is_frame(long: int, short: int) -> bool:
    if long <= _LARGEST_COMMON_FRAME[0] and short <= _LARGEST_COMMON_FRAME[1]:
        return True
    # Some products keep a few rows and columns of the sensor's border.
    return any(
        0 <= long - frame_long <= 32 and 0 <= short - frame_short <= 32
        for frame_long, frame_short in _LARGE_FRAMES
    )


def _grid(width: int, height: int, side: float) -> list[Box]:
    rows, columns = _spans(min(1, side / height)), _spans(min(1, side / width))
    return [(left, top, right, bottom) for top, bottom in rows for left, right in columns]


def _spans(size: float) -> list[tuple[float, float]]:
    steps = ceil(round(2 * (1 - size) / size, 6))
    starts = [(1 - size) * step / max(steps, 1) for step in range(steps + 1)]
    return [(start, min(1, start + size)) for start in starts]
