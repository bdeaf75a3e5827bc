"""How much an image is like those that a version was trained on."""

import torch
from torch import Tensor, nn
from torch.nn import functional

LANDMARKS = 512


class Familiarity(nn.Module):
    """Compares an image with landmarks, which summarise the training images."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.landmarks = nn.Buffer(torch.zeros(LANDMARKS, width))
        self.threshold = nn.Buffer(torch.tensor(-1.0))

    def place(self, features: Tensor) -> Tensor:
        return functional.normalize(features[:, 0].float(), dim=1)

    def forward(self, features: Tensor) -> Tensor:
        nearest = (self.place(features) @ self.landmarks.T).amax(1)
        return torch.sigmoid(30 * (nearest - self.threshold))
