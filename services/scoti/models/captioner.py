"""The trained networks of a version, and the whole model from pixels on."""

from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from scoti.errors import BadInput
from scoti.models.backbone import Backbone
from scoti.models.decoder import Decoder
from scoti.models.embedding import Embedding
from scoti.models.encoders import encoder_named
from scoti.models.familiarity import Familiarity
from scoti.models.term_head import TermHead
from scoti.models.version import (
    END,
    FAMILIAR_FROM,
    MANIFEST,
    UNFAMILIAR,
    WEIGHTS,
    Manifest,
    ModelVersion,
)


class Heads(nn.Module):
    """Everything that is trained. It reads the encoder's features."""

    def __init__(self, manifest: Manifest) -> None:
        super().__init__()
        encoder, terms = encoder_named(manifest.encoder), len(manifest.terms)
        self.term_head = TermHead(encoder, terms, manifest.shape)
        self.decoder = Decoder(len(manifest.words), terms, manifest.shape.hidden, encoder.grid)
        self.familiarity = Familiarity(encoder.width)
        self.familiar_from, self.end, self.unfamiliar = FAMILIAR_FROM, END, UNFAMILIAR

    @classmethod
    def load(cls, version: ModelVersion) -> Self:
        heads, file = cls(version.manifest), version.folder / WEIGHTS
        try:
            heads.load_state_dict(load_file(file))
        except (SafetensorError, RuntimeError) as error:
            raise BadInput(
                f"{file}: the weights are damaged, or do not belong to the {MANIFEST} beside "
                "them. Copy the version again."
            ) from error
        return heads.eval()

    def write(self, manifest: Manifest, folder: Path) -> None:
        halved = {name: tensor.half().contiguous() for name, tensor in self.state_dict().items()}
        (folder / WEIGHTS).write_bytes(save(halved))
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", "utf-8")

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Gives tokens, term probabilities, attention and familiarity."""
        logits, _, patches = self.term_head(features)
        probabilities = torch.sigmoid(logits)
        tokens, attention = self.decoder.decode(self.decoder.regions(patches), probabilities)
        familiarity = self.familiarity(features)
        # Nothing was learnt about such a picture, so it gets no caption and no likely term.
        strange = (familiarity < self.familiar_from).unsqueeze(1)
        tokens = tokens.masked_fill(strange, self.end)
        tokens[:, :1] = tokens[:, :1].masked_fill(strange, self.unfamiliar)
        probabilities = probabilities * torch.where(strange, familiarity.unsqueeze(1), 1.0)
        return tokens, probabilities, attention, familiarity


class Captioner(nn.Module):
    """uint8 pixels [B, 224, 224, 3] in; the five tensors of `scoti.models.export` out."""

    def __init__(self, backbone: Backbone, heads: Heads) -> None:
        super().__init__()
        self.backbone, self.heads, self.embedding = backbone, heads, Embedding()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        features = self.backbone(pixels)
        tokens, probabilities, attention, familiarity = self.heads(features)
        return tokens, probabilities, self.embedding(features), attention, familiarity
