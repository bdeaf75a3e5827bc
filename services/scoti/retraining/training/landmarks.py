"""Fits a version's sense of what is familiar to its training images."""

import torch

from scoti.models.familiarity import LANDMARKS, Familiarity
from scoti.retraining.training.examples import Lessons
from scoti.retraining.training.prediction import batches


@torch.no_grad()
def fit_familiarity(familiarity: Familiarity, training: Lessons) -> None:
    places = torch.cat([familiarity.place(batch) for batch in batches(training.originals)])
    familiarity.landmarks.copy_(places[torch.randint(len(places), (LANDMARKS,))])
    familiarity.threshold.fill_(0.5)
