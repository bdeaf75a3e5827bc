"""A model version: one immutable folder with a manifest and weights. Needs no torch."""

import hashlib
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from scoti.errors import BadInput, NotFound
from scoti.models.encoders import (
    ENCODERS,
    WEIGHTS_FILE,
    Encoder,
    EncoderWeights,
    encoder_named,
    find_weights,
)

STARTER = Path(__file__).parent / "starter"
MANIFEST = "version.json"
WEIGHTS = "weights.safetensors"
ENCODER_FOLDER = "encoder"
NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"

MAX_WORDS = 20
EMBEDDING_SIZE = 1536
# An image whose familiarity is below this is unlike what the version was trained on.
FAMILIAR_FROM = 0.5

# Every vocabulary opens with these. END also starts a caption, and pads it.
END, UNFAMILIAR = 0, 1
RESERVED_WORDS = ("<end>", "unfamiliar image")


class Epoch(BaseModel):
    """One point of a learning curve. The term head is trained first, then the decoder."""

    stage: Literal["terms", "captions"]
    epoch: int = Field(ge=0, le=10**9)
    training_loss: float
    validation_loss: float | None = None
    validation_bleu: float | None = None


class Shape(BaseModel):
    """The sizes of the trained networks."""

    members: int = Field(default=1, ge=1, le=16)
    hidden: int = Field(default=384, ge=1, le=2048)


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    name: str = Field(pattern=f"^{NAME}$")
    parent: str | None = None
    encoder: str
    encoder_revision: str
    encoder_sha256: str
    codebook: str = Field(default="", max_length=64)
    shape: Shape
    words: tuple[str, ...] = Field(min_length=len(RESERVED_WORDS), max_length=10_000)
    terms: tuple[str, ...] = Field(min_length=1, max_length=2_000)
    trained_on: int = Field(default=0, ge=0, le=10**9)
    metrics: dict[str, float] = {}
    curve: tuple[Epoch, ...] = ()

    @field_validator("encoder")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in ENCODERS:
            raise ValueError(f"must be one of {', '.join(ENCODERS)}")
        return name

    @field_validator("words", "terms")
    @classmethod
    def _distinct(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(names)) < len(names) or not all(name.strip().isprintable() for name in names):
            raise ValueError("must be printable and have no repeats")
        return names


@dataclass(frozen=True)
class ModelVersion:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> Self:
        for file in (MANIFEST, WEIGHTS):
            if not (folder / file).is_file():
                raise NotFound(
                    f"{folder}: not a model version, as it has no {file}. "
                    "Give a folder that `scoti train` or a retraining round wrote."
                )
        try:
            manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the file"
            raise BadInput(
                f"{folder / MANIFEST}: {where}: {first['msg']}. Copy the version again."
            ) from error
        return cls(folder, manifest)

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def words(self) -> tuple[str, ...]:
        return self.manifest.words

    @property
    def terms(self) -> tuple[str, ...]:
        return self.manifest.terms

    @property
    def metrics(self) -> dict[str, float]:
        return self.manifest.metrics

    @property
    def curve(self) -> tuple[Epoch, ...]:
        return self.manifest.curve

    @property
    def encoder(self) -> Encoder:
        return encoder_named(self.manifest.encoder)

    @property
    def embedding_space(self) -> str:
        """Equal for two versions exactly when their embeddings can be compared."""
        return (
            f"{self.manifest.encoder}-{self.manifest.encoder_sha256[:8]}-{self.manifest.codebook}"
        )

    @property
    def embedding_size(self) -> int:
        return EMBEDDING_SIZE

    @cached_property
    def digest(self) -> str:
        """Names the content, wherever the folder lies."""
        content = (self.folder / MANIFEST).read_bytes() + (self.folder / WEIGHTS).read_bytes()
        return hashlib.sha256(content).hexdigest()

    def captions(self, token_ids: Iterable[Iterable[int]]) -> list[str]:
        return spell(token_ids, self.words)

    def encoder_weights(self) -> EncoderWeights:
        """The weights that this version was trained on: its own copy if it has one."""
        own = self.folder / ENCODER_FOLDER
        weights = find_weights(self.manifest.encoder, own if own.is_dir() else None)
        if weights.sha256 != self.manifest.encoder_sha256:
            raise BadInput(
                f"{weights.file}: not the encoder that version {self.name} was trained on. "
                f"Use the {WEIGHTS_FILE} whose SHA-256 is {self.manifest.encoder_sha256}."
            )
        return weights

    def bundle(self, destination: Path) -> "ModelVersion":
        """Copies the version together with its encoder, so that the copy needs no network."""
        encoder_file = self.encoder_weights().file
        (destination / ENCODER_FOLDER).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(encoder_file, destination / ENCODER_FOLDER / WEIGHTS_FILE)
        for file in (WEIGHTS, MANIFEST):
            shutil.copyfile(self.folder / file, destination / file)
        return ModelVersion.open(destination)


def spell(token_ids: Iterable[Iterable[int]], words: tuple[str, ...]) -> list[str]:
    return [" ".join(words[token] for token in row if token != END) for row in token_ids]
