"""The frozen encoder's output, computed once for each image and kept on disk."""

import hashlib
import uuid
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageEnhance
from torch import Tensor

from scoti.models.backbone import DTYPES, Backbone, default_precision
from scoti.models.encoders import EncoderWeights

Pixels = NDArray[np.uint8]


def altered(pixels: Pixels, variant: int) -> Pixels:
    """Variant 0 is the image itself and 1 its mirror. Others are crops, some grey or dimmed."""
    if variant < 2:
        return pixels[:, ::-1] if variant else pixels
    random = np.random.default_rng([zlib.crc32(pixels.tobytes()), variant])
    side = len(pixels)
    width, height = random.uniform(0.72, 0.95, 2) * side
    left, top = random.uniform(0, side - width), random.uniform(0, side - height)
    image = Image.fromarray(pixels).resize(
        (side, side), Image.Resampling.BICUBIC, (left, top, left + width, top + height)
    )
    image = ImageEnhance.Color(image).enhance(random.choice([0.0, 0.6, 1.0]))
    image = ImageEnhance.Brightness(image).enhance(random.uniform(0.75, 1.1))
    return altered(np.asarray(image), int(random.integers(2)))


class FeatureCache:
    def __init__(self, folder: Path, encoder: EncoderWeights) -> None:
        self._folder = folder / f"{encoder.encoder.name}-{encoder.sha256[:12]}"
        self._encoder = encoder

    def files(self, key: str, pixels: Callable[[], Pixels], variants: int = 1) -> tuple[Path, ...]:
        """One file for each variant of the image that `key` names. A hit reads no pixels."""
        name = hashlib.sha256(key.encode()).hexdigest()[:32]
        paths = tuple(self._folder / name[:2] / f"{name}-{n}.npy" for n in range(variants))
        missing = [number for number, path in enumerate(paths) if not path.is_file()]
        if missing:
            view = pixels()
            batch = torch.from_numpy(np.stack([altered(view, number) for number in missing]))
            for number, features in zip(missing, self._backbone(batch), strict=True):
                _save(features, paths[number])
        return paths

    @cached_property
    def _backbone(self) -> Backbone:
        return Backbone(self._encoder, default_precision())


def _save(features: Tensor, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.npy")
    np.save(partial, features.half().contiguous().numpy())
    partial.replace(path)


def load_features(paths: Sequence[Path]) -> Tensor:
    """[B, 1 + patches, width], in the precision that this machine is fastest in."""
    arrays = [torch.from_numpy(np.load(path)) for path in paths]
    batch = torch.empty(len(arrays), *arrays[0].shape, dtype=DTYPES[default_precision()])
    for row, array in zip(batch, arrays, strict=True):
        row.copy_(array)
    return batch
