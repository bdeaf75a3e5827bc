"""The pixels that the model sees. Training and inference both come through here."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scoti.images.picture import Picture

VIEW_SIDE = 224


@dataclass(frozen=True)
class Views:
    """`pixels` is [N, 224, 224, 3]; `boxes` is [N, 4]: left, top, right, bottom, as shares."""

    pixels: NDArray[np.uint8]
    boxes: NDArray[np.float32]


def model_views(picture: Picture) -> Views:
    """One view of a camera frame, or overlapping tiles of a mosaic."""
    view = picture.image.resize((VIEW_SIDE, VIEW_SIDE), Image.Resampling.BICUBIC)
    return Views(np.stack([np.asarray(view)]), np.array([[0, 0, 1, 1]], dtype=np.float32))
