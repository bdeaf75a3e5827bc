"""The frozen encoders that a model can stand on, and where their weights come from."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from scoti.errors import BadInput, NotFound, Unavailable

WEIGHTS_FILE = "model.safetensors"
FOLDER_VARIABLE = "SCOTI_ENCODER_FOLDER"
DEFAULT_ENCODER = "dinov2-mars"
_ADAPTERS = Path(__file__).parent / "adapters"


@dataclass(frozen=True)
class Adapter:
    """A change to published weights. Versions depend on it, so a new one needs a new encoder."""

    file: Path
    sha256: str

    def read(self) -> bytes:
        content = self.file.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise BadInput(f"{self.file}: the file is damaged. Install SCOTI again.")
        return content


@dataclass(frozen=True)
class Encoder:
    """Turns an image into one row for the whole of it, then `grid` × `grid` rows of patches."""

    name: str
    repository: str
    revision: str
    grid: int
    width: int
    # A transformer's blocks whose outputs are joined. The earlier keeps textures such as veins,
    # and the later knows what things are.
    tapped: tuple[int, ...] = ()
    adapter: Adapter | None = None


_DINOV2_SMALL = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
ENCODERS = {
    encoder.name: encoder
    for encoder in (
        Encoder(
            "dinov2-mars",
            *_DINOV2_SMALL,
            grid=14,
            width=768,
            tapped=(7, 10),
            adapter=Adapter(
                _ADAPTERS / "dinov2-mars.safetensors",
                "12dfb253f4327a67db59a979a712ba65fc6de371e35a33f435b8e375e0abbb6c",
            ),
        ),
        Encoder("dinov2-small", *_DINOV2_SMALL, grid=16, width=768, tapped=(8, 12)),
        Encoder(
            "resnet50",
            "timm/resnet50.a1_in1k",
            "767268603ca0cb0bfe326fa87277f19c419566ef",
            grid=7,
            width=2048,
        ),
        Encoder("vgg19", "timm/vgg19.tv_in1k", "main", grid=14, width=512),
    )
}


@dataclass(frozen=True)
class EncoderWeights:
    """An encoder's weights on this machine."""

    encoder: Encoder
    file: Path
    sha256: str


def encoder_named(name: str) -> Encoder:
    if name not in ENCODERS:
        raise BadInput(f"There is no encoder called {name!r}. Choose from {', '.join(ENCODERS)}.")
    return ENCODERS[name]


def find_weights(name: str = DEFAULT_ENCODER, folder: Path | None = None) -> EncoderWeights:
    """Looks in `folder`, else in $SCOTI_ENCODER_FOLDER, else on Hugging Face."""
    encoder = encoder_named(name)
    chosen = folder or os.environ.get(FOLDER_VARIABLE)
    file = Path(chosen, WEIGHTS_FILE) if chosen else _download(encoder)
    if not file.is_file():
        raise NotFound(
            f"{file}: the encoder's weights are not there. "
            f"Copy {WEIGHTS_FILE} of {encoder.repository} into that folder."
        )
    with file.open("rb") as weights:
        return EncoderWeights(encoder, file, hashlib.file_digest(weights, "sha256").hexdigest())


def _download(encoder: Encoder) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(encoder.repository, WEIGHTS_FILE, revision=encoder.revision))
    except Exception as error:  # The hub passes on the errors of its HTTP client, which vary.
        raise Unavailable(
            f"{encoder.repository}: the encoder could not be fetched from Hugging Face ({error}). "
            f"Without a network, put its {WEIGHTS_FILE} in a folder and set {FOLDER_VARIABLE}."
        ) from error
