"""Trains the student's adapter."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from distillation.images import altered
from distillation.student import Student

_BATCH, _RATE, _READ_OUT_RATE = 16, 1.5e-3, 5e-4
# Leaving patches out saves time. The last epoch sees them all, as the encoder will in use.
_SHARE_OF_PATCHES = 0.7


def distil(student: Student, pixels: Tensor, targets: Tensor, epochs: int) -> Iterator[float]:
    """Gives each epoch's mean error."""
    adapter = [part for part in student.backbone.parameters() if part.requires_grad]
    read_out = [student.read_patch, student.read_whole]
    groups: list[dict[str, Any]] = [{"params": adapter}, {"params": read_out, "lr": _READ_OUT_RATE}]
    optimiser = torch.optim.AdamW(groups, _RATE, weight_decay=0.05, fused=True)
    batches = math.ceil(len(pixels) / _BATCH)
    steps = epochs * batches
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, (step + 1) / (0.04 * steps)) * (1 - step / steps)
    )
    for epoch in range(1, epochs + 1):
        share, errors = 1.0 if epoch == epochs else _SHARE_OF_PATCHES, []
        for batch in torch.randperm(len(pixels)).tensor_split(batches):
            optimiser.zero_grad()
            # In parts that fit the CPU's cache.
            for rows in batch.split(8):
                error = student(*altered(pixels[rows], targets[rows]), share)
                error.backward()
                errors.append(error.item())
            nn.utils.clip_grad_norm_(adapter + read_out, 0.2)
            optimiser.step()
            rates.step()
        yield sum(errors) / len(errors)
