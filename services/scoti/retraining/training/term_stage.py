"""Trains and calibrates the term head."""

from collections.abc import Iterator
from statistics import fmean

import torch
from torch import Tensor
from torch.nn import functional

from scoti.models.term_head import TermHead
from scoti.models.version import Epoch
from scoti.retraining.training.examples import Lessons, Truth
from scoti.retraining.training.features import load_features
from scoti.retraining.training.prediction import batches
from scoti.retraining.training.recipe import Recipe
from scoti.retraining.training.schedule import Inherited, Schedule

_EMPHASIS = 0.06
# Fewer held-out examples say less about calibration than training already did.
_LEAST_TO_CALIBRATE = 100


@torch.no_grad()
def standardise(head: TermHead, lessons: Lessons) -> None:
    sample = lessons.originals[:: max(1, len(lessons) // 128)]
    spread, centre = torch.std_mean(load_features(sample).float(), (0, 1))
    head.centre.copy_(centre)
    # A channel that is silent in the sample must not be amplified without bound.
    head.gain.copy_(1 / (spread + 0.1 * spread.mean() + 1e-3))


def train_terms(
    head: TermHead, training: Lessons, validation: Lessons, recipe: Recipe, inherited: Inherited
) -> Iterator[Epoch]:
    schedule = Schedule(head, len(training), recipe.terms, recipe, inherited)
    for epoch in range(1, recipe.terms.epochs + 1):
        head.train()
        losses = []
        for rows in schedule.epoch():
            variants = [training.examples[row].features for row in rows.tolist()]
            chosen = [files[int(torch.randint(len(files), ()))] for files in variants]
            features = head.standardise(load_features(chosen))
            # Each member answers for itself, which keeps their mistakes apart.
            logits = torch.stack([member(features)[0] for member in head.members])
            named = _lifted_loss(head.conclude(logits), training.named, rows)
            schedule.learn(named + _lifted_loss(logits[..., 1], training.prominent, rows))
            losses.append(_loss(head.conclude(logits.mean(0)), training.named, rows).item())
        head.eval()
        held_out = None
        if validation:
            held_out = _loss(head.conclude(_logits(head, validation)), validation.named).item()
        yield Epoch(
            stage="terms", epoch=epoch, training_loss=fmean(losses), validation_loss=held_out
        )
    head.emphasis[training.prominent.weights.any(0)] = _EMPHASIS
    if len(validation) >= _LEAST_TO_CALIBRATE:
        _calibrate(head, validation)


def _loss(
    logits: Tensor, truth: Truth, rows: Tensor | slice = slice(None), lift: Tensor | None = None
) -> Tensor:
    """Cross-entropy for an image, summed over its terms."""
    losses = functional.binary_cross_entropy_with_logits(
        logits, truth.targets[rows].expand_as(logits), reduction="none", pos_weight=lift
    )
    return (losses * truth.weights[rows]).sum(-1).mean()


def _lifted_loss(logits: Tensor, truth: Truth, rows: Tensor) -> Tensor:
    """A rare term's examples count for more. Shifting its logit to match keeps it calibrated."""
    lift = (0.3 / truth.base_rates).clamp(min=1).sqrt()
    return _loss(logits + lift.log(), truth, rows, lift)


@torch.no_grad()
def _logits(head: TermHead, lessons: Lessons) -> Tensor:
    return torch.cat([head(features)[0] for features in batches(lessons.originals)])


def _calibrate(head: TermHead, validation: Lessons) -> None:
    """Platt scaling. Terms share most of it, since a rare one has few held-out examples."""
    logits, slope, shift = _logits(head, validation), head.slope, head.shift
    shared = torch.zeros(2, 1, requires_grad=True)
    own = torch.zeros(2, len(slope), requires_grad=True)
    optimiser = torch.optim.LBFGS([shared, own], max_iter=60, line_search_fn="strong_wolfe")

    def cost() -> Tensor:
        optimiser.zero_grad()
        log_gain, offset = shared + own
        head.slope, head.shift = slope * log_gain.exp(), shift * log_gain.exp() + offset
        misfit = _loss(head.conclude(logits), validation.named) * len(validation)
        total = misfit + 50 * (shared.square().sum() + own[0].square().sum())
        total = total + 20 * own[1].square().sum()
        total.backward()
        return total

    optimiser.step(cost)
    cost()
    head.slope, head.shift = head.slope.detach(), head.shift.detach()
