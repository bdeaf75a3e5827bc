"""DINOv2-S (Oquab et al., 2023), from Hugging Face's weights."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from scoti.images.tiling import VIEW_SIDE

WIDTH, HEADS = 384, 6


def _linear(weight: Tensor, bias: Tensor, gain: Tensor | float = 1.0) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight, layer.bias = nn.Parameter((weight.T * gain).T), nn.Parameter(bias * gain)
    return layer


def _norm(weight: Tensor, bias: Tensor) -> nn.LayerNorm:
    layer = nn.LayerNorm(WIDTH, eps=1e-6)
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer


class OneDnnLinear(nn.Module):
    """A layer and its activation as one oneDNN call, which spares two passes over the output."""

    def __init__(self, layer: nn.Linear, gelu: bool) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        # oneDNN's names. The exact GELU is the one with no approximation.
        self.activation, self.approximation = ("gelu", "none") if gelu else ("none", "")

    def forward(self, rows: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(  # type: ignore[no-any-return]
            rows, self.weight, self.bias, self.activation, [], self.approximation
        )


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
        self.activate: nn.Module = nn.GELU()
        self.contract = _linear(*pair("mlp.fc2"), weights[f"{prefix}.layer_scale2.lambda1"])
        self.heads, self.tapped = HEADS, tapped

    def forward(self, tokens: Tensor) -> Tensor:
        qkv = self.qkv(self.norm1(tokens)).unflatten(2, [3, self.heads, -1])
        query, key, value = qkv.permute(2, 0, 3, 1, 4).contiguous().unbind(0)
        # Spelled out, since on a CPU torch's fused attention takes three times as long in bf16.
        attended = torch.softmax(query @ key.transpose(2, 3), -1) @ value
        tokens = tokens + self.mix(attended.transpose(1, 2).flatten(2))
        return tokens + self.contract(self.activate(self.expand(self.norm2(tokens))))  # type: ignore[no-any-return]


def _resized(squares: Tensor, side: int) -> Tensor:
    return functional.interpolate(squares, size=(side, side), mode="bicubic")


def _widened(kernel: Tensor, side: int) -> Tensor:
    """The kernel that gives on a larger patch what this one gives on that patch, shrunk."""
    pixels = torch.eye(side**2).view(-1, 1, side, side)
    shrink = _resized(pixels, kernel.shape[-1]).flatten(1)
    return (kernel.flatten(2) @ shrink.T).view(*kernel.shape[:2], side, side)


class Dinov2(nn.Module):
    """Cuts an image into `grid` × `grid` patches, and joins the outputs of the `tapped` blocks."""

    def __init__(self, weights: Mapping[str, Tensor], grid: int, tapped: tuple[int, ...]) -> None:
        super().__init__()
        side, projection = VIEW_SIDE // grid, "embeddings.patch_embeddings.projection"
        self.patches = nn.Conv2d(3, WIDTH, side, stride=side)
        kernel, bias = weights[f"{projection}.weight"], weights[f"{projection}.bias"]
        self.patches.load_state_dict({"weight": _widened(kernel, side), "bias": bias})
        positions = weights["embeddings.position_embeddings"]
        trained_grid = round((positions.shape[1] - 1) ** 0.5)
        square = positions[:, 1:].unflatten(1, (trained_grid, trained_grid)).permute(0, 3, 1, 2)
        self.positions = nn.Buffer(_resized(square, grid).flatten(2).transpose(1, 2).contiguous())
        self.class_token = nn.Buffer(weights["embeddings.cls_token"] + positions[:, :1])
        self.blocks = nn.ModuleList(
            _Block(weights, number, number in tapped) for number in range(1, max(tapped) + 1)
        )
        self.norm = _norm(weights["layernorm.weight"], weights["layernorm.bias"])

    def linear_layers(self) -> dict[str, nn.Linear]:
        return {name: part for name, part in self.named_modules() if isinstance(part, nn.Linear)}

    def adapt(self, adapter: Mapping[str, Tensor]) -> None:
        """Adds a low-rank change to each layer (Hu et al., 2021), which then costs no time."""
        for name, layer in self.linear_layers().items():
            layer.weight.data += adapter[f"{name}.up"].float() @ adapter[f"{name}.down"].float()

    def fuse(self) -> None:
        """For inference in bf16 on a CPU."""
        for name, layer in self.linear_layers().items():
            self.set_submodule(name, OneDnnLinear(layer, gelu=name.endswith("expand")))
        for block in self.blocks:
            block.activate = nn.Identity()

    def embed(self, images: Tensor) -> Tensor:
        return self.patches(images).flatten(2).transpose(1, 2) + self.positions  # type: ignore[no-any-return]

    def encode(self, patches: Tensor) -> Tensor:
        tokens = torch.cat([self.class_token.expand(patches.shape[0], -1, -1), patches], 1)
        taps = []
        for block in self.blocks:
            tokens = block(tokens)
            if block.tapped:
                taps.append(self.norm(tokens))
        return torch.cat(taps, 2)

    def forward(self, images: Tensor) -> Tensor:
        return self.encode(self.embed(images))
