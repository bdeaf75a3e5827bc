"""The pixels that the model sees. Training and inference both come through here."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scoti.images.tiling import VIEW_SIDE, tile_boxes

if TYPE_CHECKING:
    from scoti.images.picture import Picture

__all__ = ["VIEW_SIDE", "Views", "model_views"]

_LEAST_COVERED_SHARE = 0.25


@dataclass(frozen=True)
class Views:
    """`pixels` is [N, 224, 224, 3]; `boxes` is [N, 4]: left, top, right, bottom, as shares."""

    pixels: NDArray[np.uint8]
    boxes: NDArray[np.float32]


def model_views(picture: "Picture") -> Views:
    """One view of a camera frame, or overlapping tiles of a mosaic, the largest first."""
    boxes = np.array(tile_boxes(picture.width, picture.height, picture.is_mosaic))
    image, size = picture.image, (VIEW_SIDE, VIEW_SIDE)
    pixels = np.stack(
        [
            np.asarray(image.resize(size, Image.Resampling.BICUBIC, tuple(box)))
            for box in boxes * (2 * image.size)
        ]
    )
    if len(boxes) > 1:
        # Mosaics have ragged black borders, which the model would only misread.
        covered = pixels[:, ::8, ::8].any(axis=3).mean(axis=(1, 2))
        kept = covered >= min(_LEAST_COVERED_SHARE, covered.max())
        pixels, boxes = pixels[kept], boxes[kept]
    return Views(pixels, boxes.astype(np.float32))
