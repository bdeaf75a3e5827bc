"""The optimiser, and the order in which it sees examples."""

import math
from collections.abc import Iterator, Mapping

import torch
from torch import Tensor, nn

from scoti.retraining.training.recipe import Recipe, Stage

_BATCH = 32

# For each parameter, the part of it that came from a parent.
Inherited = Mapping[Tensor, tuple[slice, ...]]


class Schedule:
    """AdamW with a short warm-up and a cosine decay, over shuffled batches."""

    def __init__(
        self, network: nn.Module, examples: int, stage: Stage, recipe: Recipe, inherited: Inherited
    ) -> None:
        self._examples = examples
        self._batches = math.ceil(examples / _BATCH)
        self._passes = math.ceil(recipe.least_steps / (stage.epochs * self._batches)) or 1
        steps = stage.epochs * self._passes * self._batches

        def share_of_rate(step: int) -> float:
            warmth = min(1, (step + 1) / (0.05 * steps + 1))
            return warmth * (1 + math.cos(math.pi * step / steps)) / 2

        self._parameters = list(network.parameters())
        self._inherited = [p.detach()[inherited[p]] for p in self._parameters if p in inherited]
        self._pace = recipe.pace
        self._optimiser = torch.optim.AdamW(
            self._parameters, stage.rate, weight_decay=stage.weight_decay, fused=True
        )
        self._rates = torch.optim.lr_scheduler.LambdaLR(self._optimiser, share_of_rate)

    def epoch(self) -> Iterator[Tensor]:
        """The row numbers of each batch."""
        for _ in range(self._passes):
            yield from torch.randperm(self._examples).tensor_split(self._batches)

    def learn(self, loss: Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, 5.0)
        before = [part.clone() for part in self._inherited]
        self._optimiser.step()
        # Adam takes the same step whatever a gradient's size, so the step itself is shortened.
        for part, earlier in zip(self._inherited, before, strict=True):
            part.lerp_(earlier, 1 - self._pace)
        self._rates.step()
