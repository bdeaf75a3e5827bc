"""An image's vector. It depends on the frozen encoder alone, so it outlives retraining."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from scoti.models.version import EMBEDDING_SIZE


class Embedding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.part = EMBEDDING_SIZE // 2

    def forward(self, features: Tensor) -> Tensor:
        parts = torch.stack([features[:, 0], features[:, 1:].amax(1)], 1).float()
        parts = functional.normalize(functional.adaptive_avg_pool1d(parts, self.part), dim=2)
        return functional.normalize(parts.flatten(1), dim=1)
