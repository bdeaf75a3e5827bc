"""How much an image is like those that a version was trained on."""

import torch
from torch import Tensor, nn
from torch.nn import functional

LANDMARKS, DECOYS = 768, 48


def kinship(places: Tensor, landmarks: Tensor) -> Tensor:
    return torch.exp(2 * (places @ landmarks.T - 1))


class Familiarity(nn.Module):
    """An image is familiar if the landmarks cover it, and it is nearer to one than to any decoy.

    Landmarks are training images. Cover is the share of an image's variance that they explain
    together, as in a Gaussian process. A new mix of known things is covered though it is near no
    one landmark, and a photo with a passing likeness to one is not.

    Decoys are noise, blanks and diagrams, which cover alone lets through, since a night sky or
    an overexposed frame looks much like them.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.landmarks = nn.Buffer(torch.zeros(LANDMARKS, 2 * width))
        self.inverse_kinship = nn.Buffer(torch.zeros(LANDMARKS, LANDMARKS))
        self.decoys = nn.Buffer(torch.zeros(DECOYS, 2 * width))
        self.least_cover = nn.Buffer(torch.tensor(-1.0))

    def place(self, features: Tensor) -> Tensor:
        """The image's row and its mean patch. Each half of either, a tapped block, counts alike."""
        both = torch.cat([features[:, 0].float(), features[:, 1:].float().mean(1)], 1)
        return functional.normalize(both.unflatten(1, [4, -1]), dim=2).flatten(1) / 2

    def cover(self, places: Tensor) -> Tensor:
        kin = kinship(places, self.landmarks)
        return (kin @ self.inverse_kinship * kin).sum(1)

    def forward(self, features: Tensor) -> Tensor:
        places = self.place(features)
        # The margin settles a tie, as when the training images hold a blank frame.
        lead = (places @ self.landmarks.T).amax(1) - (places @ self.decoys.T).amax(1) - 0.005
        return torch.sigmoid(50 * torch.minimum(self.cover(places) - self.least_cover, lead))
