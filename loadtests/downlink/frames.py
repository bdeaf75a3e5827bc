"""The model's view of a split of the Curiosity set, and what its images truly show."""

import csv
import hashlib
import pickle
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import platformdirs
from PIL import Image

from scoti.downlink.survey import Survey
from scoti.hosting import host_services
from scoti.images.products import Product
from scoti.models.version import STARTER, ModelVersion
from scoti.settings import Settings

CACHE = platformdirs.user_cache_path("scoti") / "downlink"
MOST_SHIFT = 8


def judgments(mars: Path, split: str) -> dict[str, set[str]]:
    """The relevant images of each query that was judged on the whole split."""
    relevant = defaultdict(set)
    with (mars / f"judgments-{split}.csv").open() as file:
        for row in csv.DictReader(file):
            if row["truth"] == "model" and row["relevant"] == "1":
                relevant[row["query"]].add(row["image"])
    return relevant


def naming(mars: Path, words: str) -> set[str]:
    """The images whose reference caption has these words."""
    with (mars / "captions.csv").open() as file:
        return {row["image"] for row in csv.DictReader(file) if f" {words}" in f" {row['caption']}"}


def frames_of(folder: Path, cache: Path, copy: int = 0):
    """The frames and their terms. Copies from 1 up are shifted, and named like `1~name.jpg`."""
    key = hashlib.sha256(f"{ModelVersion.open(STARTER).digest} {folder.resolve()} {copy}".encode())
    cached = cache / f"{key.hexdigest()[:16]}.pickle"
    if not cached.exists():
        with (
            tempfile.TemporaryDirectory() as scratch,
            host_services(["captioning"], Settings(data=Path(scratch, "data"))) as running,
        ):
            paths = sorted(folder.iterdir())
            if copy:
                paths = [_shifted(path, copy, Path(scratch)) for path in paths]
            survey = Survey(running.client)
            frames = list(survey.frames(map(Product, paths)))
        cache.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(pickle.dumps((frames, survey.terms)))
    return pickle.loads(cached.read_bytes())


def _shifted(path: Path, copy: int, folder: Path) -> Path:
    """A window that is up to MOST_SHIFT pixels off each way, compressed again."""
    draw = random.Random(f"{path.name} {copy}")
    right, down = (draw.choice([-1, 1]) * draw.randint(1, MOST_SHIFT) for _ in range(2))
    with Image.open(path) as image:
        width, height = image.size
        box = (max(right, 0), max(down, 0), width + min(right, 0), height + min(down, 0))
        image.crop(box).save(shifted := folder / f"{copy}~{path.name}", qtables=image.quantization)
    return shifted
