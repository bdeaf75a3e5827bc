"""DINOv2-S (Oquab et al., 2023), for inference at 224 pixels, from Hugging Face's weights."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEADS, PATCH, GRID = 384, 6, 14, 16
# The earlier block keeps textures such as veins; the later one knows what things are.
TAPPED_BLOCKS = (8, 12)


def _linear(weight: Tensor, bias: Tensor, gain: Tensor | float = 1.0) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight, layer.bias = nn.Parameter((weight.T * gain).T), nn.Parameter(bias * gain)
    return layer


def _norm(weight: Tensor, bias: Tensor) -> nn.LayerNorm:
    layer = nn.LayerNorm(WIDTH, eps=1e-6)
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer


class _Block(nn.Module):
    """A transformer block, with its constant gains folded into the weights."""

    def __init__(self, weights: Mapping[str, Tensor], number: int, tapped: bool) -> None:
        super().__init__()
        prefix = f"encoder.layer.{number - 1}"

        def pair(name: str) -> tuple[Tensor, Tensor]:
            return weights[f"{prefix}.{name}.weight"], weights[f"{prefix}.{name}.bias"]

        query, key, value = (pair(f"attention.attention.{n}") for n in ("query", "key", "value"))
        scale = (WIDTH // HEADS) ** -0.5
        self.norm1, self.norm2 = _norm(*pair("norm1")), _norm(*pair("norm2"))
        self.qkv = _linear(
            *(torch.cat([q * scale, k, v]) for q, k, v in zip(query, key, value, strict=True))
        )
        self.mix = _linear(
            *pair("attention.output.dense"), weights[f"{prefix}.layer_scale1.lambda1"]
        )
        self.expand = _linear(*pair("mlp.fc1"))
        self.contract = _linear(*pair("mlp.fc2"), weights[f"{prefix}.layer_scale2.lambda1"])
        self.heads, self.tapped = HEADS, tapped

    def forward(self, tokens: Tensor) -> Tensor:
        qkv = self.qkv(self.norm1(tokens)).unflatten(2, [3, self.heads, -1])
        query, key, value = qkv.permute(2, 0, 3, 1, 4).contiguous().unbind(0)
        # Spelled out, since on a CPU torch's fused attention takes three times as long in bf16.
        attended = torch.softmax(query @ key.transpose(2, 3), -1) @ value
        tokens = tokens + self.mix(attended.transpose(1, 2).flatten(2))
        return tokens + self.contract(functional.gelu(self.expand(self.norm2(tokens))))  # type: ignore[no-any-return]


class Dinov2(nn.Module):
    def __init__(
        self, weights: Mapping[str, Tensor], tapped: tuple[int, ...] = TAPPED_BLOCKS
    ) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, WIDTH, PATCH, stride=PATCH)
        self.patches.load_state_dict(
            {n: weights[f"embeddings.patch_embeddings.projection.{n}"] for n in ("weight", "bias")}
        )
        positions = weights["embeddings.position_embeddings"]
        side = round((positions.shape[1] - 1) ** 0.5)
        square = positions[:, 1:].unflatten(1, (side, side)).permute(0, 3, 1, 2)
        square = functional.interpolate(square, size=(GRID, GRID), mode="bicubic")
        self.positions = nn.Buffer(square.flatten(2).transpose(1, 2).contiguous())
        self.class_token = nn.Buffer(weights["embeddings.cls_token"] + positions[:, :1])
        self.blocks = nn.ModuleList(
            _Block(weights, number, number in tapped) for number in range(1, max(tapped) + 1)
        )
        self.norm = _norm(weights["layernorm.weight"], weights["layernorm.bias"])

    def forward(self, images: Tensor) -> Tensor:
        patches = self.patches(images).flatten(2).transpose(1, 2) + self.positions
        tokens = torch.cat([self.class_token.expand(images.shape[0], -1, -1), patches], 1)
        taps = []
        for block in self.blocks:
            tokens = block(tokens)
            if block.tapped:
                taps.append(self.norm(tokens))
        return torch.cat(taps, 2)
