"""An image's vector: how strongly it shows each of 1,536 typical kinds of patch.

A mean over the patches would drown a small feature, which keeps its own entries here. The
codebook is found without labels, and a warm start inherits it, so vectors outlive retraining.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from scoti.models.version import EMBEDDING_SIZE

WHITENED = 128


class Embedding(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.whitening = nn.Buffer(torch.zeros(WHITENED, width))
        self.offset = nn.Buffer(torch.zeros(WHITENED))
        self.codebook = nn.Buffer(torch.zeros(EMBEDDING_SIZE, WHITENED))
        self.centre = nn.Buffer(torch.zeros(EMBEDDING_SIZE))

    def whiten(self, patches: Tensor) -> Tensor:
        kind = patches.dtype
        whitened = functional.linear(patches, self.whitening.to(kind), self.offset.to(kind))
        return functional.normalize(whitened, dim=-1)

    def code(self, features: Tensor) -> Tensor:
        whitened = self.whiten(features)[:, 1:].contiguous()
        matches = functional.linear(whitened, self.codebook.to(whitened.dtype)).relu_().square_()
        best = functional.normalize(matches.amax(1).float(), dim=1)
        throughout = functional.normalize(matches.square_().sum(1).float().sqrt(), dim=1)
        return best + throughout

    def forward(self, features: Tensor) -> Tensor:
        return functional.normalize(self.code(features) - self.centre, dim=1)
