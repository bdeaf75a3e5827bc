"""The probability of each term, from attention over the patches."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from scoti.models.encoders import Encoder
from scoti.models.version import Shape


def _apply(weight: Tensor, bias: Tensor, rows: Tensor) -> Tensor:
    """A linear layer in the precision of its input. The weights themselves stay in fp32."""
    return functional.linear(rows, weight.to(rows.dtype), bias.to(rows.dtype))


class Member(nn.Module):
    """Each term attends to its own patches, so a small vein is not averaged away.

    It gives two logits for a term: that a caption would name it, and that it is prominent.
    """

    def __init__(self, encoder: Encoder, terms: int, hidden: int) -> None:
        super().__init__()
        self.project = nn.Linear(encoder.width, hidden)
        self.context = nn.Linear(encoder.width, hidden)
        self.position = nn.Parameter(torch.zeros(encoder.grid**2, hidden))
        self.attend = nn.Linear(hidden, terms)
        self.local = nn.Parameter(torch.randn(terms, 2, hidden) * (3 * hidden) ** -0.5)
        self.whole = nn.Parameter(torch.zeros(terms, 2, 2 * encoder.width))
        self.base = nn.Parameter(torch.zeros(terms, 2))
        self.dropout = nn.Dropout(0.3)

    def forward(self, features: tuple[Tensor, Tensor, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """Gives logits [B, T, 2], attention [B, T, P] and the hidden patches [B, P, H]."""
        image, patches, summary = features
        position: Tensor = self.position
        if self.training:
            # Half of the patches teach as much as all of them, in half the time.
            kept = torch.randperm(patches.shape[1])[::2]
            patches, position = patches.index_select(1, kept), position[kept]
        context = _apply(self.context.weight, self.context.bias, self.dropout(image))
        hidden = _apply(self.project.weight, self.project.bias, patches)
        hidden = functional.gelu(hidden.add_(context).add_(position.to(hidden.dtype)))
        scores = _apply(self.attend.weight, self.attend.bias, hidden)
        attention = torch.softmax(scores.transpose(1, 2), 2)
        local = torch.einsum("bth,tkh->btk", (attention @ hidden).float(), self.local)
        whole = torch.einsum("bc,tkc->btk", self.dropout(summary), self.whole)
        return self.base + local + whole / 2, attention.float(), hidden


class TermHead(nn.Module):
    """A small ensemble, whose mean logit is calibrated for each term."""

    def __init__(self, encoder: Encoder, terms: int, shape: Shape) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(encoder.width))
        self.gain = nn.Buffer(torch.ones(encoder.width))
        self.members = nn.ModuleList(
            Member(encoder, terms, shape.hidden) for _ in range(shape.members)
        )
        self.slope: Tensor = nn.Buffer(torch.ones(terms))
        self.shift: Tensor = nn.Buffer(torch.zeros(terms))
        # The share of its probability that a term loses where it is there but not prominent.
        # Of many images that surely show sand, those that are mostly sand then come first.
        self.emphasis = nn.Buffer(torch.zeros(terms))

    def standardise(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """What each member reads: the image's row, the patches, and a summary of both."""
        centre, gain = self.centre.to(features.dtype), self.gain.to(features.dtype)
        # Split first: on a strided tensor a linear layer rounds in a way that depends on the batch.
        image = (features[:, :1] - centre).mul_(gain)
        patches = (features[:, 1:] - centre).mul_(gain)
        return image, patches, torch.cat([image[:, 0], patches.mean(1)], 1).float()

    def conclude(self, logits: Tensor) -> Tensor:
        """From the two logits of each term, the logit of its final probability."""
        named, prominent = logits.unbind(-1)
        lost = self.emphasis * torch.sigmoid(-prominent) + 1e-12
        return torch.log1p(-lost) - torch.logaddexp(-named * self.slope - self.shift, lost.log())

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The members' mean logits and attention, and the first one's patches for the decoder."""
        standardised = self.standardise(features)
        outputs = [member(standardised) for member in self.members]
        logits = torch.stack([output[0] for output in outputs]).mean(0)
        attention = torch.stack([output[1] for output in outputs]).mean(0)
        return logits, attention, outputs[0][2]
