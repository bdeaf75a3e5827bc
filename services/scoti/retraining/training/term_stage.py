"""Trains and calibrates the term head."""

from collections.abc import Iterator
from statistics import fmean

import torch
from torch import Tensor
from torch.nn import functional

from scoti.models.term_head import TermHead
from scoti.models.version import Epoch
from scoti.retraining.training.examples import Lessons
from scoti.retraining.training.features import load_features
from scoti.retraining.training.prediction import batches
from scoti.retraining.training.recipe import Recipe
from scoti.retraining.training.schedule import Schedule


@torch.no_grad()
def standardise(head: TermHead, lessons: Lessons) -> None:
    sample = lessons.originals[:: max(1, len(lessons) // 256)]
    spread, centre = torch.std_mean(load_features(sample).float(), (0, 1))
    head.centre.copy_(centre)
    # A channel that is silent in the sample must not be amplified without bound.
    head.gain.copy_(1 / (spread + 0.1 * spread.mean() + 1e-3))


def train_terms(
    head: TermHead, training: Lessons, validation: Lessons, recipe: Recipe, rate: float
) -> Iterator[Epoch]:
    schedule = Schedule(head, len(training), recipe.term_epochs, recipe.least_steps, rate)
    for epoch in range(1, recipe.term_epochs + 1):
        head.train()
        losses = []
        for rows in schedule.epoch():
            variants = [training.examples[row].features for row in rows.tolist()]
            chosen = [files[int(torch.randint(len(files), ()))] for files in variants]
            features = head.standardise(load_features(chosen))
            # Each member answers for itself, which keeps their mistakes apart.
            logits = torch.stack([head.calibrate(member(features)[0]) for member in head.members])
            losses.append(schedule.learn(_loss(logits, training, rows)))
        head.eval()
        held_out = _loss(_logits(head, validation), validation).item() if validation else None
        yield Epoch(
            stage="terms", epoch=epoch, training_loss=fmean(losses), validation_loss=held_out
        )
    if validation:
        _calibrate(head, validation)


def _loss(logits: Tensor, lessons: Lessons, rows: Tensor | slice = slice(None)) -> Tensor:
    """Cross-entropy for an image, summed over its terms."""
    weights = lessons.known[rows] * lessons.weights[rows, None]
    targets = lessons.targets[rows].expand_as(logits)
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return (losses * weights).sum(-1).mean()


@torch.no_grad()
def _logits(head: TermHead, lessons: Lessons) -> Tensor:
    return torch.cat([head(features)[0] for features in batches(lessons.originals)])


def _calibrate(head: TermHead, validation: Lessons) -> None:
    """Platt scaling. Terms share most of it, since a rare one has few held-out examples."""
    logits = _logits(head, validation)
    shared = torch.zeros(2, 1, requires_grad=True)
    own = torch.zeros(2, logits.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([shared, own], max_iter=60, line_search_fn="strong_wolfe")

    def cost() -> Tensor:
        optimiser.zero_grad()
        log_slope, shift = shared + own
        misfit = _loss(logits * log_slope.exp() + shift, validation) * len(validation)
        total = misfit + 50 * shared.square().sum() + 50 * own[0].square().sum()
        total = total + 10 * own[1].square().sum()
        total.backward()
        return total

    optimiser.step(cost)
    log_slope, shift = (shared + own).detach()
    head.slope.mul_(log_slope.exp())
    head.shift.mul_(log_slope.exp()).add_(shift)
