"""Any number of made-up images: the real model's outputs, with noise added."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from loadtests.benchmarks.bench import Bench
from scoti.hosting import host_services
from scoti.rpc.image_messages import floats
from scoti.settings import Settings
from scoti.v1.archive_pb2 import WatchChangesRequest
from scoti.v1.image_pb2 import Image, ModelInfo

SOLS = 4000
_LOGIT_NOISE = 1.0
_EMBEDDING_NOISE = 0.3
_EDITED_CAPTIONS = 0.1


@dataclass(frozen=True)
class Batch:
    first_number: int
    # The real image that each is made from, which lends its camera and its flags.
    originals: list[Image]
    sols: list[int]
    captions: list[str]
    probabilities: NDArray[np.float16]
    embeddings: NDArray[np.float16]

    @property
    def numbers(self) -> range:
        return range(self.first_number, self.first_number + len(self.originals))


@cache
def real_outputs(bench: Bench) -> tuple[ModelInfo, list[Image]]:
    with host_services(["archive", "captioning"], Settings(data=bench.work / "real")) as running:
        list(running.client.add([bench.images]))
        pages = list(running.client.archive.WatchChanges(WatchChangesRequest()))
    [model] = [model for page in pages for model in page.models]
    return model, [image for page in pages for image in page.images]


def batches(bench: Bench, size: int, rows: int, *, embedded: bool) -> Iterator[Batch]:
    """In random order, which is the worst for an index that skips blocks of like images."""
    _, images = real_outputs(bench)
    real = np.stack([floats(image.output.term_probabilities) for image in images])
    real = real.clip(1e-7, 1 - 2**-12)
    logits = np.log(real / (1 - real))
    directions = np.stack([floats(image.output.embedding) for image in images])
    edited = distinct_captions(bench)
    generator, for_embeddings = np.random.default_rng(0).spawn(2)
    for start in range(0, size, rows):
        picks = generator.integers(len(images), size=min(rows, size - start))
        noise = generator.standard_normal((len(picks), logits.shape[1]), np.float32)
        embeddings = np.empty((len(picks), 0), np.float32)
        if embedded:
            offsets = for_embeddings.random((len(picks), directions.shape[1]), np.float32) - 0.5
            embeddings = _unit(directions[picks] + _EMBEDDING_NOISE * _unit(offsets))
        originals = [images[pick] for pick in picks.tolist()]
        captions = [image.output.caption for image in originals]
        # A large archive has more different captions than a few thousand images give.
        for row in np.flatnonzero(generator.random(len(picks)) < _EDITED_CAPTIONS).tolist():
            captions[row] = edited[(start + row) % len(edited)]
        yield Batch(
            start + 1,
            originals,
            generator.integers(SOLS, size=len(picks)).tolist(),
            captions,
            (1 / (1 + np.exp(-logits[picks] - _LOGIT_NOISE * noise))).astype("<f2"),
            embeddings.astype("<f2"),
        )


@cache
def distinct_captions(bench: Bench) -> Sequence[str]:
    """The model's captions, each with words put in or swapped until it is like no other."""
    real = [image.output.caption.split() for image in real_outputs(bench)[1]]
    words = [word for caption in real for word in caption]
    chance = random.Random(0)
    made: dict[str, None] = {}
    while len(made) < bench.size:
        caption = list(chance.choice(real))
        while (text := " ".join(caption)) in made:
            place = chance.randrange(len(caption))
            caption[place : place + chance.randrange(2)] = [chance.choice(words)]
        made[text] = None
    return list(made)


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
