"""The frozen encoder's output, computed once for each image and kept on disk."""

import hashlib
import uuid
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from scoti.models.backbone import DTYPES, Backbone, default_precision
from scoti.models.encoders import EncoderWeights

Pixels = NDArray[np.uint8]

# The image itself, then the altered copies that training may see in its place.
_VARIANTS: tuple[Callable[[Pixels], Pixels], ...] = (
    lambda pixels: pixels,
    lambda pixels: pixels[:, ::-1],
)
MOST_VARIANTS = len(_VARIANTS)


class FeatureCache:
    def __init__(self, folder: Path, encoder: EncoderWeights, variants: int = 1) -> None:
        self._folder = folder / f"{encoder.encoder.name}-{encoder.sha256[:12]}"
        self._encoder, self._variants = encoder, variants

    def files(self, key: str, pixels: Callable[[], Pixels]) -> tuple[Path, ...]:
        """One file for each variant of the image that `key` names. A hit reads no pixels."""
        name = hashlib.sha256(key.encode()).hexdigest()[:32]
        paths = tuple(self._folder / name[:2] / f"{name}-{n}.npy" for n in range(self._variants))
        missing = [number for number, path in enumerate(paths) if not path.is_file()]
        if missing:
            view = pixels()
            batch = torch.from_numpy(np.stack([_VARIANTS[number](view) for number in missing]))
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
