"""The frozen encoder as a network: pixels in, features out."""

from typing import Literal

import torch
from safetensors import SafetensorError
from safetensors.torch import load, load_file
from torch import Tensor, nn

from scoti.errors import BadInput
from scoti.models.dinov2 import Dinov2
from scoti.models.encoders import EncoderWeights

Precision = Literal["fp32", "bf16", "fp16"]
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# The channel statistics that every encoder here was trained with.
IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def default_precision(device: str = "cpu") -> Precision:
    """bf16 where the hardware computes in it. Elsewhere it is emulated, and slower than fp32."""
    if device.startswith("cuda"):
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    return "bf16" if device == "cpu" and torch.cpu._is_avx512_bf16_supported() else "fp32"


class _Convolutional(nn.Module):
    """The last feature map of an ImageNet network. Its mean stands for the whole image."""

    def __init__(self, name: str, weights: dict[str, Tensor]) -> None:
        import timm

        super().__init__()
        with torch.device("meta"):
            network = timm.create_model(name)
        network.load_state_dict(weights, strict=False, assign=True)
        # Leaves out the last pooling, and the classifier behind it.
        children = list(network.children())
        layers = list(children[0].children())[:-1] if name == "vgg19" else children[:-2]
        self.layers = nn.Sequential(*layers)
        if lacking := [key for key, tensor in self.state_dict().items() if tensor.is_meta]:
            raise KeyError(lacking[0])

    def forward(self, images: Tensor) -> Tensor:
        patches = self.layers(images).flatten(2).transpose(1, 2)
        return torch.cat([patches.mean(1, keepdim=True), patches], 1)


class Backbone(nn.Module):
    """uint8 [B, 224, 224, 3] to [B, 1 + patches, width], in the chosen precision."""

    def __init__(self, weights: EncoderWeights, precision: Precision) -> None:
        super().__init__()
        encoder = weights.encoder
        try:
            tensors = load_file(weights.file)
            self.network = (
                Dinov2(tensors, encoder.grid, encoder.tapped)
                if encoder.tapped
                else _Convolutional(encoder.name, tensors)
            )
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise BadInput(
                f"{weights.file}: these are not weights of {encoder.name}. "
                f"Use the file from {encoder.repository}."
            ) from error
        if encoder.adapter and isinstance(self.network, Dinov2):
            self.network.adapt(load(encoder.adapter.read()))
        self.dtype = DTYPES[precision]
        self.network.to(self.dtype)
        self.mean = nn.Buffer(torch.tensor(IMAGENET_MEAN) * 255)
        self.spread = nn.Buffer(torch.tensor(IMAGENET_SPREAD) * 255)
        self.requires_grad_(False).eval()

    def standardise(self, pixels: Tensor) -> Tensor:
        return ((pixels.float() - self.mean) / self.spread).to(self.dtype).permute(0, 3, 1, 2)

    def forward(self, pixels: Tensor) -> Tensor:
        features: Tensor = self.network(self.standardise(pixels))
        return features
