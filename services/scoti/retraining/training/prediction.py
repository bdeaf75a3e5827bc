"""Runs a version's trained networks on cached features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from scoti.models.captioner import Heads
from scoti.models.version import ModelVersion
from scoti.retraining.training.features import load_features

_BATCH = 16


@dataclass(frozen=True)
class Predictions:
    captions: list[str]
    term_probabilities: NDArray[np.float32]
    familiarity: NDArray[np.float32]


def batches(paths: Sequence[Path]) -> Iterator[Tensor]:
    for start in range(0, len(paths), _BATCH):
        yield load_features(paths[start : start + _BATCH])


@torch.no_grad()
def predict(version: ModelVersion, features: Sequence[tuple[Path, ...]]) -> Predictions:
    """What the exported module gives for the images whose `FeatureCache.files` these are."""
    heads = Heads.load(version)
    captions, probabilities, familiarity = [], [torch.empty(0, len(version.terms))], []
    for batch in batches([files[0] for files in features]):
        tokens, terms, _, familiar = heads(batch)
        captions += version.captions(tokens.tolist())
        probabilities.append(terms)
        familiarity += familiar.tolist()
    return Predictions(
        captions, torch.cat(probabilities).numpy(), np.array(familiarity, dtype=np.float32)
    )
