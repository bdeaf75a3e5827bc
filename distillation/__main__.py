"""Makes the adapter of the default encoder from unlabelled images.

uv run --group distil python -m distillation $MARS/train --out dinov2-mars.safetensors
"""

import argparse
from pathlib import Path

import platformdirs
import torch
from safetensors.torch import save_file

from distillation.images import read_pixels
from distillation.student import Student
from distillation.teachers import TEACHERS, targets_of
from distillation.training import distil
from scoti.models.encoders import find_weights

RANK, EPOCHS, SAMPLE = 48, 16, 400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="+", help="files, folders or archives")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    options = parser.parse_args()
    if options.out.exists() or not options.out.parent.is_dir():
        parser.error(f"{options.out}: give a new file in a folder that exists.")
    weights, pixels = find_weights(), read_pixels(options.images)
    cache, grid = platformdirs.user_cache_path("scoti") / "teachers", weights.encoder.grid
    targets = torch.cat([targets_of(teacher, pixels, grid, cache) for teacher in TEACHERS], 2)
    torch.manual_seed(0)
    sample = torch.randperm(len(pixels))[:SAMPLE]
    student = Student(weights, RANK, pixels[sample], targets[sample])
    for epoch, error in enumerate(distil(student, pixels, targets, options.epochs), 1):
        print(f"epoch {epoch}: error {error:.4f}", flush=True)
        save_file(student.adapter(), options.out)


if __name__ == "__main__":
    main()
