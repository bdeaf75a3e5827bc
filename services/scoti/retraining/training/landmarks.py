"""Fits a version's sense of what is familiar to its training images."""

import torch
from torch import Tensor

from scoti.models.backbone import Backbone, default_precision
from scoti.models.encoders import EncoderWeights
from scoti.models.familiarity import LANDMARKS, Familiarity
from scoti.retraining.training.decoys import draw_decoys
from scoti.retraining.training.examples import Lessons
from scoti.retraining.training.prediction import batches

_SHARE_FLAGGED = 0.005


@torch.no_grad()
def fit_familiarity(
    familiarity: Familiarity, training: Lessons, validation: Lessons, encoder: EncoderWeights
) -> None:
    backbone = Backbone(encoder, default_precision())
    decoys = torch.from_numpy(draw_decoys()).split(4)
    familiarity.decoys.copy_(torch.cat([familiarity.place(backbone(d)) for d in decoys]))
    landmarks = _spread_out(_places(familiarity, training))
    familiarity.landmarks.copy_(landmarks)
    # Held-out images may be repeats of training images, or too few, and then they alone would
    # set the bar too high. So it is never above what the loneliest landmarks reach.
    distinct = landmarks.unique(dim=0)
    likeness = (distinct @ distinct.T).fill_diagonal_(-1).amax(1)
    bar = likeness.quantile(0.01)
    if validation:
        held_out = (_places(familiarity, validation) @ landmarks.T).amax(1)
        bar = bar.minimum(held_out.quantile(_SHARE_FLAGGED))
    familiarity.least_likeness.copy_(bar)


@torch.no_grad()
def widen_familiarity(familiarity: Familiarity, training: Lessons) -> None:
    """For a warm start: what the parent knew stays familiar, and the new images join it."""
    places = torch.cat([familiarity.landmarks, _places(familiarity, training)])
    familiarity.landmarks.copy_(_spread_out(places))


def _places(familiarity: Familiarity, lessons: Lessons) -> Tensor:
    return torch.cat([familiarity.place(batch) for batch in batches(lessons.originals)])


def _spread_out(places: Tensor) -> Tensor:
    """Takes the least covered place again and again, so that rare kinds of image are kept."""
    chosen, covered = [], torch.full((len(places),), -1.0)
    for _ in range(LANDMARKS):
        chosen.append(places[covered.argmin()])
        covered = covered.maximum(places @ chosen[-1])
    return torch.stack(chosen)
