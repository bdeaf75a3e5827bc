"""Fits a version's sense of what is familiar to its training images."""

import torch
from torch import Tensor

from scoti.models.backbone import Backbone, default_precision
from scoti.models.encoders import EncoderWeights
from scoti.models.familiarity import LANDMARKS, Familiarity, kinship
from scoti.retraining.training.decoys import draw_decoys
from scoti.retraining.training.examples import Lessons
from scoti.retraining.training.prediction import batches

_SHARE_FLAGGED = 0.005
# The variance that is an image's own, which no other could explain.
_NOISE = 0.2


@torch.no_grad()
def fit_familiarity(
    familiarity: Familiarity, training: Lessons, validation: Lessons, encoder: EncoderWeights
) -> None:
    backbone = Backbone(encoder, default_precision())
    decoys = torch.from_numpy(draw_decoys()).split(4)
    familiarity.decoys.copy_(torch.cat([familiarity.place(backbone(d)) for d in decoys]))
    _choose_landmarks(familiarity, _places(familiarity, training))
    # How well the other landmarks cover each one.
    alone = 1 + _NOISE - 1 / _inverse_kinship(familiarity.landmarks.unique(dim=0)).diag()
    # Held-out images may be repeats of training images, or too few, and then they alone would
    # set the bar too high. So it is never above what the loneliest landmarks reach.
    bar = alone.quantile(0.1 if len(validation) * _SHARE_FLAGGED >= 1 else 0.01)
    if validation:
        held_out = familiarity.cover(_places(familiarity, validation))
        bar = bar.minimum(held_out.quantile(_SHARE_FLAGGED))
    familiarity.least_cover.copy_(bar)


@torch.no_grad()
def widen_familiarity(familiarity: Familiarity, training: Lessons) -> None:
    """For a warm start: what the parent knew stays familiar, and the new images join it."""
    places = torch.cat([familiarity.landmarks, _places(familiarity, training)])
    _choose_landmarks(familiarity, places)


def _choose_landmarks(familiarity: Familiarity, places: Tensor) -> None:
    distinct = _spread_out(places).unique(dim=0)
    count = len(distinct)
    familiarity.landmarks.copy_(distinct[torch.arange(LANDMARKS) % count])
    # Copies that only fill the table get no weight, or their rounding errors would add up.
    familiarity.inverse_kinship.zero_()[:count, :count] = _inverse_kinship(distinct)


def _inverse_kinship(landmarks: Tensor) -> Tensor:
    return (kinship(landmarks, landmarks) + _NOISE * torch.eye(len(landmarks))).inverse()


def _places(familiarity: Familiarity, lessons: Lessons) -> Tensor:
    return torch.cat([familiarity.place(batch) for batch in batches(lessons.originals)])


def _spread_out(places: Tensor) -> Tensor:
    """Takes the least covered place again and again, so that rare kinds of image are kept."""
    chosen, covered = [], torch.full((len(places),), -1.0)
    for _ in range(LANDMARKS):
        chosen.append(places[covered.argmin()])
        covered = covered.maximum(places @ chosen[-1])
    return torch.stack(chosen)
