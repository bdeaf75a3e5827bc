"""What larger encoders see in each image, reduced to the targets that the student learns."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
import transformers
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from scoti.models.backbone import DTYPES, IMAGENET_MEAN, IMAGENET_SPREAD, default_precision

AXES = 256
_SAMPLE, _BATCH = 512, 4


@dataclass(frozen=True)
class Teacher:
    repository: str
    revision: str
    architecture: str
    # This block's patches join the last one's, since it keeps more of their texture.
    earlier_block: int
    mean: tuple[float, ...] = IMAGENET_MEAN
    spread: tuple[float, ...] = IMAGENET_SPREAD


# One learnt from captions and one from pictures alone, so they make different mistakes.
TEACHERS = (
    Teacher(
        "google/siglip2-base-patch16-224",
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        "SiglipVisionModel",
        earlier_block=9,
        mean=(0.5, 0.5, 0.5),
        spread=(0.5, 0.5, 0.5),
    ),
    Teacher(
        "facebook/dinov2-base",
        "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
        "Dinov2Model",
        earlier_block=8,
    ),
)


def targets_of(teacher: Teacher, pixels: Tensor, grid: int, cache: Path) -> Tensor:
    """[images, 1 + grid², AXES]: a row for the whole image, then one for each patch."""
    key = hashlib.sha256(f"{teacher} {grid}".encode() + pixels.numpy().tobytes()).hexdigest()
    file = cache / f"{key[:32]}.safetensors"
    if not file.is_file():
        cache.mkdir(parents=True, exist_ok=True)
        partial = file.with_suffix(".partial")
        save_file({"targets": _targets(teacher, pixels, grid)}, partial)
        partial.replace(file)
    return load_file(file)["targets"]


@torch.no_grad()
def _targets(teacher: Teacher, pixels: Tensor, grid: int) -> Tensor:
    see = _load(teacher, grid)
    order = torch.randperm(len(pixels), generator=torch.Generator().manual_seed(0))
    sample = torch.cat([see(pixels[rows]) for rows in order[:_SAMPLE].split(_BATCH)])
    reduce = _reduction(sample)
    targets = torch.empty(len(pixels), 1 + grid**2, AXES, dtype=torch.half)
    targets[order[:_SAMPLE]] = reduce(sample)
    for start in range(_SAMPLE, len(order), _BATCH):
        rows = order[start : start + _BATCH]
        targets[rows] = reduce(see(pixels[rows]))
    return targets


def _load(teacher: Teacher, grid: int) -> Callable[[Tensor], Tensor]:
    dtype = DTYPES[default_precision()]
    network = getattr(transformers, teacher.architecture).from_pretrained(
        teacher.repository, revision=teacher.revision, dtype=dtype, attn_implementation="eager"
    )
    side = 224 // network.config.patch_size

    def see(pixels: Tensor) -> Tensor:
        images = (pixels / 255 - torch.tensor(teacher.mean)) / torch.tensor(teacher.spread)
        seen = network(images.permute(0, 3, 1, 2).to(dtype), output_hidden_states=True)
        earlier = seen.hidden_states[teacher.earlier_block][:, -(side**2) :]
        earlier = functional.layer_norm(earlier, earlier.shape[-1:])
        patches = torch.cat([earlier, seen.last_hidden_state[:, -(side**2) :]], 2).float()
        square = patches.unflatten(1, (side, side)).permute(0, 3, 1, 2)
        patches = functional.interpolate(square, grid, mode="bilinear").flatten(2).transpose(1, 2)
        whole = torch.cat([earlier.mean(1), seen.pooler_output], 1)
        return torch.cat([whole.unsqueeze(1).float(), patches], 1)

    return see


def _reduction(sample: Tensor) -> Callable[[Tensor], Tensor]:
    # Each place has its own centre, so that a target says what is there and not where it is.
    centre, spread = sample.mean(0), sample.std((0, 1))
    gain = 1 / (spread + 0.1 * spread.mean())
    standard = (sample - centre) * gain
    whole, patch = _main_axes(standard[:, 0]), _main_axes(standard[:, 1::3].flatten(0, 1))

    def reduce(features: Tensor) -> Tensor:
        standard = (features - centre) * gain
        return torch.cat([standard[:, :1] @ whole, standard[:, 1:] @ patch], 1).half()

    return reduce


def _main_axes(rows: Tensor) -> Tensor:
    """Half whitened, so that the faint axes, where rare things lie, count too."""
    variances, axes = torch.linalg.eigh(rows.T.cov())
    variances = variances[-AXES:].clamp(min=1e-4 * variances[-1])
    scaled: Tensor = axes[:, -AXES:] * variances**-0.25 / variances.sqrt().mean().sqrt()
    return scaled
