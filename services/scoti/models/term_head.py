"""The probability of each term, from attention over the patches."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from scoti.models.encoders import Encoder
from scoti.models.version import Shape


def _apply(layer_weight: Tensor, layer_bias: Tensor, rows: Tensor) -> Tensor:
    """A linear layer in the precision of its input. The weights themselves stay in fp32."""
    return functional.linear(rows, layer_weight.to(rows.dtype), layer_bias.to(rows.dtype))


class Member(nn.Module):
    """Each term attends to its own patches, so a small vein is not averaged away."""

    def __init__(self, encoder: Encoder, terms: int, hidden: int) -> None:
        super().__init__()
        self.project = nn.Linear(encoder.width, hidden)
        self.context = nn.Linear(encoder.width, hidden)
        self.position = nn.Parameter(torch.zeros(encoder.grid**2, hidden))
        self.attend = nn.Linear(hidden, terms)
        self.local = nn.Linear(hidden, terms)
        self.whole = nn.Linear(2 * encoder.width, terms)
        self.dropout = nn.Dropout(0.3)
        nn.init.zeros_(self.whole.weight)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Gives logits [B, T], attention [B, T, P] and the hidden patches [B, P, H]."""
        image, patches = features[:, :1], features[:, 1:]
        context = _apply(self.context.weight, self.context.bias, self.dropout(image))
        hidden = _apply(self.project.weight, self.project.bias, patches)
        hidden = functional.gelu(hidden + context + self.position.to(hidden.dtype))
        scores = _apply(self.attend.weight, self.attend.bias, hidden).transpose(1, 2)
        evidence = _apply(self.local.weight, self.local.bias, hidden).transpose(1, 2)
        attention = torch.softmax(scores.float(), 2)
        summary = self.dropout(torch.cat([image[:, 0], patches.mean(1)], 1).float())
        return (attention * evidence).sum(2) + self.whole(summary), attention, hidden


class TermHead(nn.Module):
    """A small ensemble, whose mean logit is calibrated for each term."""

    def __init__(self, encoder: Encoder, terms: int, shape: Shape) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(encoder.width))
        self.gain = nn.Buffer(torch.ones(encoder.width))
        self.members = nn.ModuleList(
            Member(encoder, terms, shape.hidden) for _ in range(shape.members)
        )
        self.slope = nn.Buffer(torch.ones(terms))
        self.shift = nn.Buffer(torch.zeros(terms))

    def standardise(self, features: Tensor) -> Tensor:
        return (features - self.centre.to(features.dtype)) * self.gain.to(features.dtype)

    def calibrate(self, logits: Tensor) -> Tensor:
        return logits * self.slope + self.shift

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Gives calibrated logits, attention, and the first member's patches for the decoder."""
        features = self.standardise(features)
        outputs = [member(features) for member in self.members]
        logits = torch.stack([output[0] for output in outputs]).mean(0)
        attention = torch.stack([output[1] for output in outputs]).mean(0)
        return self.calibrate(logits), attention, outputs[0][2]
