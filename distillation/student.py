"""The small encoder with a trainable adapter, and its attempt at the teachers' targets."""

from dataclasses import replace
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from scoti.models.backbone import Backbone, default_precision
from scoti.models.dinov2 import Dinov2
from scoti.models.encoders import EncoderWeights

_WHOLE_IMAGE_WEIGHT = 0.3


class _Adapted(nn.Module):
    """A frozen layer plus `up @ down`, which starts at nothing."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        outputs, inputs = layer.weight.shape
        self.layer = layer
        self.down = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5)
        self.relative_up = nn.Parameter(torch.zeros(outputs, rank))
        # Rows differ in size a thousandfold, so each changes in proportion to its own.
        self.sizes: Tensor = layer.weight.float().norm(dim=1, keepdim=True)

    def up(self) -> Tensor:
        return self.relative_up * self.sizes

    def forward(self, tokens: Tensor) -> Tensor:
        rows = tokens.flatten(0, 1)
        narrow = rows @ self.down.to(rows.dtype).T
        changed = self.layer(rows).addmm_(narrow, self.up().to(rows.dtype).T)
        return changed.unflatten(0, tokens.shape[:2])  # type: ignore[no-any-return]


class Student(nn.Module):
    """`pixels` and `targets` are a sample, from which its read-out starts at its best."""

    def __init__(self, weights: EncoderWeights, rank: int, pixels: Tensor, targets: Tensor) -> None:
        super().__init__()
        published = replace(weights, encoder=replace(weights.encoder, adapter=None))
        self.backbone = Backbone(published, default_precision())
        features = torch.cat([self.backbone(batch) for batch in pixels.split(8)]).float()
        spread, self.centre = torch.std_mean(features, (0, 1))
        self.gain = 1 / (spread + 0.1 * spread.mean())
        patches = ((features[:, 1:] - self.centre) * self.gain).flatten(0, 1)
        width, wanted = patches.shape[1], targets[:, 1:].flatten(0, 1).float()
        ridge = patches.T @ patches + 100 * torch.eye(width)
        self.read_patch = nn.Parameter(torch.linalg.solve(ridge, patches.T @ wanted).contiguous())
        self.read_whole = nn.Parameter(torch.zeros(2 * width, wanted.shape[1]))
        layers = self.network.linear_layers()
        self.adapted = {name: _Adapted(layer, rank) for name, layer in layers.items()}
        for name, layer in self.adapted.items():
            self.network.set_submodule(name, layer)

    @property
    def network(self) -> Dinov2:
        return cast(Dinov2, self.backbone.network)

    def forward(self, pixels: Tensor, targets: Tensor, share: float = 1.0) -> Tensor:
        """How far it is from the targets, when it sees only a `share` of the patches."""
        patches = self.network.embed(self.backbone.standardise(pixels))
        count, places = patches.shape[:2]
        images = torch.arange(count).unsqueeze(1)
        seen = torch.rand(count, places).argsort(1)[:, : round(places * share)]
        features, kind = self.network.encode(patches[images, seen]), patches.dtype
        features = (features - self.centre.to(kind)) * self.gain.to(kind)
        each = features[:, 1:].contiguous() @ self.read_patch.to(kind)
        whole = torch.cat([features[:, 0], features[:, 1:].mean(1)], 1) @ self.read_whole.to(kind)
        patch_error = functional.mse_loss(each.float(), targets[images, 1 + seen].float())
        whole_error = functional.mse_loss(whole.float(), targets[:, 0].float())
        return patch_error + _WHOLE_IMAGE_WEIGHT * whole_error

    def adapter(self) -> dict[str, Tensor]:
        """What `Dinov2.adapt` takes. bf16 keeps the small rows, which fp16 would round away."""
        return {
            f"{name}.{part}": tensor.detach().bfloat16()
            for name, layer in self.adapted.items()
            for part, tensor in (("up", layer.up()), ("down", layer.down))
        }
