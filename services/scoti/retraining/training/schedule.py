"""The optimiser, and the order in which it sees examples."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from scoti.retraining.training.recipe import Stage

_BATCH = 32


class Schedule:
    """AdamW with a short warm-up and a cosine decay, over shuffled batches."""

    def __init__(self, network: nn.Module, examples: int, stage: Stage, least_steps: int) -> None:
        self._examples = examples
        self._batches = math.ceil(examples / _BATCH)
        self._passes = math.ceil(least_steps / (stage.epochs * self._batches)) or 1
        steps = stage.epochs * self._passes * self._batches

        def share_of_rate(step: int) -> float:
            warmth = min(1, (step + 1) / (0.05 * steps + 1))
            return warmth * (1 + math.cos(math.pi * step / steps)) / 2

        self._parameters = list(network.parameters())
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
        self._optimiser.step()
        self._rates.step()
