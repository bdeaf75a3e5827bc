"""`scoti add`, from file to searchable, beside VGG-19's forward pass on the same cores."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import timm
import torch
from PIL import Image

from loadtests.benchmarks.bench import Bench, Result, best_seconds
from loadtests.servers import SCOTI, scoti_server
from scoti.adding import found_products
from scoti.images.picture import open_picture
from scoti.images.products import Product

_MOST_IMAGES = 2000
# The two sides take turns, and each keeps its best, since a shared machine's speed drifts.
_TURNS = 3
_UNIT = "images/s"
# Keeps oneDNN, MKL and torch's own kernels to the instructions of a CPU with no bf16 or VNNI.
_OLDER_CPU = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "SCOTI_PRECISION": "fp32",
}


def run(bench: Bench) -> Iterator[Result]:
    with tempfile.TemporaryDirectory(dir=bench.work) as scratch:
        folder = Path(scratch)
        small, large = _copies(bench.images, folder)
        work = f"`scoti add` of {len(list(small.iterdir())):,} images, start-up included"
        # Adding flushes its files, and would wait for these copies to reach the disk too.
        os.sync()
        turns = [(_add_rate(small, folder / f"plain-{n}"), _vgg19_rate()) for n in range(_TURNS)]
        ours, vgg = map(max, zip(*turns, strict=True))
        yield Result(work, ours, _UNIT, "VGG-19 in fp32", vgg, "7×")

        def beside_small(work: str, rate: float, goal: str = "") -> Result:
            return Result(work, rate, _UNIT, "small images, in process", ours, goal)

        yield beside_small("the same as 1600×1200 JPEGs", _add_rate(large, folder / "big"), "0.7×")
        yield beside_small("the same through Triton", _triton_rate(small, folder / "far"), "0.7×")
        older = _add_rate(small, folder / "older", _OLDER_CPU)
        yield beside_small("the same in fp32, held to AVX2", older)


def _copies(images: Path, folder: Path) -> tuple[Path, Path]:
    small, large = folder / "small", folder / "large"
    small.mkdir()
    large.mkdir()
    with found_products([images]) as found:
        files = [product.data for product in found.products if not product.label]
        for number, file in enumerate(files[:_MOST_IMAGES]):
            shutil.copyfile(file, small / f"{number}-{file.name}")
            picture = open_picture(Product(file), full=True).image
            # Enlarging alone would give a smooth picture, which decodes faster than a real one.
            grain = Image.effect_noise((1600, 1200), 32).convert("RGB")
            enlarged = Image.blend(picture.resize(grain.size), grain, 0.1)
            enlarged.save(large / f"{number}.jpg", quality=90)
    return small, large


def _add_rate(images: Path, data: Path, environment: Mapping[str, str] | None = None) -> float:
    def scoti(*arguments: str | Path) -> None:
        variables = os.environ | {"SCOTI_DATA": str(data), **(environment or {})}
        subprocess.run([*SCOTI, *arguments], env=variables, check=True, capture_output=True)

    # The encoder's download and the model's export happen once on a machine, and are not timed.
    scoti("caption", min(images.iterdir()))
    start = time.perf_counter()
    scoti("add", images)
    return len(list(images.iterdir())) / (time.perf_counter() - start)


def _triton_rate(images: Path, data: Path) -> float:
    cores = len(os.sched_getaffinity(0))
    environment = {"SCOTI_DATA": str(data), "SCOTI_TRITON_INSTANCES": str(cores)}
    with scoti_server("triton", environment=environment) as address:
        return _add_rate(images, data, {"SCOTI_TRITON_ADDRESS": address})


def _vgg19_rate() -> float:
    """The papers' encoder alone, at its best batch size and layout. Weights do not change it."""
    network = timm.create_model("vgg19").features[:-1].eval()
    torch.set_num_threads(len(os.sched_getaffinity(0)))

    def rate(count: int, layout: torch.memory_format) -> float:
        images = torch.rand(count, 3, 224, 224).to(memory_format=layout)
        network.to(memory_format=layout)
        with torch.inference_mode():
            return count / best_seconds(lambda: network(images))

    layouts = (torch.contiguous_format, torch.channels_last)
    return max(rate(count, layout) for count in (1, 8) for layout in layouts)
