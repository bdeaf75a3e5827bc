"""How much an image is like those that a version was trained on."""

import torch
from torch import Tensor, nn
from torch.nn import functional

LANDMARKS, DECOYS = 768, 48


class Familiarity(nn.Module):
    """An image is familiar if it is near a landmark, and nearer to that than to any decoy.

    Landmarks are training images. Decoys are noise, blanks and diagrams, which distance alone
    lets through, since a night sky or an overexposed frame looks much like them.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.landmarks = nn.Buffer(torch.zeros(LANDMARKS, width))
        self.decoys = nn.Buffer(torch.zeros(DECOYS, width))
        self.least_likeness = nn.Buffer(torch.tensor(-1.0))

    def place(self, features: Tensor) -> Tensor:
        return functional.normalize(features[:, 0].float() + features[:, 1:].mean(1), dim=1)

    def forward(self, features: Tensor) -> Tensor:
        places = self.place(features)
        likeness = (places @ self.landmarks.T).amax(1)
        # The margin settles a tie, as when the training images hold a blank frame.
        needed = torch.maximum((places @ self.decoys.T).amax(1) + 0.005, self.least_likeness)
        return torch.sigmoid(50 * (likeness - needed))
