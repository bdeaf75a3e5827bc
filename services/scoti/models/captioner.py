"""The trained networks of a version, and the whole model from pixels on."""

from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn import functional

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
        self.embedding = Embedding(encoder.width)
        self.familiarity = Familiarity(encoder.width)
        # 1 where a word is part of a term's name.
        self.word_terms = nn.Buffer(torch.zeros(len(manifest.words), terms))
        self.familiar_from, self.end, self.unfamiliar = FAMILIAR_FROM, END, UNFAMILIAR

    @classmethod
    def load(cls, version: ModelVersion) -> Self:
        heads, file = cls(version.manifest), version.folder / WEIGHTS
        damaged = BadInput(
            f"{file}: the weights are damaged, or do not belong to the {MANIFEST} beside them. "
            "Copy the version again."
        )
        try:
            heads.load_state_dict(load_file(file))
        except (SafetensorError, RuntimeError) as error:
            raise damaged from error
        if not all(tensor.isfinite().all() for tensor in heads.state_dict().values()):
            raise damaged
        return heads.eval()

    def write(self, manifest: Manifest, folder: Path) -> None:
        halved = {name: tensor.half().contiguous() for name, tensor in self.state_dict().items()}
        (folder / WEIGHTS).write_bytes(save(halved))
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", "utf-8")

    def caption(self, regions: Tensor, probabilities: Tensor) -> tuple[Tensor, Tensor]:
        return self.decoder.decode(regions, probabilities, self.word_terms.sum(1) > 0)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Gives tokens, term probabilities, attention and familiarity."""
        logits, term_attention, patches = self.term_head(features)
        probabilities = torch.sigmoid(self.term_head.conclude(logits))
        tokens, attention = self.caption(self.decoder.regions(patches), probabilities)
        # The decoder takes a term's word from the term head, so that is where the model looked.
        behind = (self.word_terms[tokens] * probabilities.unsqueeze(1)) @ term_attention
        attention = functional.normalize(behind + 1e-3 * attention, p=1.0, dim=2)
        familiarity = self.familiarity(features)
        # Nothing was learnt about such a picture, so it gets no caption and no likely term.
        strange = (familiarity < self.familiar_from).unsqueeze(1)
        tokens = tokens.masked_fill(strange, self.end)
        tokens[:, :1] = tokens[:, :1].masked_fill(strange, self.unfamiliar)
        probabilities = probabilities * torch.where(strange, familiarity.unsqueeze(1) / 5, 1.0)
        return tokens, probabilities, attention, familiarity


class Captioner(nn.Module):
    """uint8 pixels [B, 224, 224, 3] in; the five tensors of `scoti.models.export` out."""

    def __init__(self, backbone: Backbone, heads: Heads) -> None:
        super().__init__()
        self.backbone, self.heads = backbone, heads

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        features = self.backbone(pixels)
        tokens, probabilities, attention, familiarity = self.heads(features)
        return tokens, probabilities, self.heads.embedding(features), attention, familiarity
