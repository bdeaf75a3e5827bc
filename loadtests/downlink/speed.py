"""How long a plan takes on one core, as the queue grows.

python -m loadtests.downlink.speed PATH/TO/IMAGES

Each queue is the model's view of those images, many times over. Every copy has noise in its
probabilities and size, and its signature is as far from its source's as that of another scene
of the same kind. One in five is a shifted copy of the frame before it.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from loadtests.benchmarks.bench import best_seconds, one_core
from loadtests.downlink.frames import CACHE, frames_of
from scoti.downlink.frames import pack, signatures_of, unpack
from scoti.downlink.planner import Policy, plan
from scoti.downlink.tasks import Task
from scoti.models.version import EMBEDDING_SIZE
from scoti.terms.glossary import load_glossary

TASKS = """sedimentary bedrock with veins; float rocks on regolith; wheel tracks; layered outcrop;
bedrock with nodules; sand ripples; sand dunes; fractured bedrock with sand; drill hole; boulders;
regolith with pebbles and distant hills; rover arm over bedrock; layered bedrock without veins;
bedrock; sand; close view of rock; dark toned float rocks; crater rim or butte; brushed spot;
calibration target"""


def grown(sources, terms, count):
    random = np.random.default_rng(0)
    drawn = [sources[at] for at in random.integers(len(sources), size=count)]
    drawn[4::5] = drawn[3::5][: len(drawn[4::5])]
    chances = unpack([frame.probabilities for frame in drawn], len(terms)).clip(1e-4, 1 - 1e-4)
    odds = chances / (1 - chances) * random.lognormal(0, 0.5, chances.shape)

    def flips(halvings):
        return np.bitwise_and.reduce(random.integers(256, size=(halvings, count, 128), dtype="u1"))

    signatures = np.array([np.frombuffer(frame.signature, "u1") for frame in drawn]) ^ flips(3)
    signatures[4::5] = (np.roll(signatures, 1, axis=0) ^ flips(3))[4::5]
    speckles = random.integers(256, size=(count, 64), dtype="u1")
    speckles[4::5] = (np.roll(speckles, 1, axis=0) ^ flips(3)[:, :64])[4::5]
    sizes = random.lognormal(0, 0.2, count)
    return [
        frame._replace(
            bits=int(frame.bits * size),
            probabilities=pack(row),
            signature=its.tobytes(),
            speckle=speckle.tobytes(),
        )
        for frame, size, row, its, speckle in zip(
            drawn, sizes, odds / (1 + odds), signatures, speckles, strict=True
        )
    ]


def main(images: Path, cache: Path, sizes: list[int]):
    sources, terms = frames_of(images, cache)
    tasks, glossary = [Task(text.strip()) for text in TASKS.split(";")], load_glossary()
    print(f"Seconds for {len(tasks)} tasks, the best of three runs\n")
    print("| images | a tenth of the bits | the same, after as many were sent | all the bits |")
    print("|---|---|---|---|")
    for count in sizes:
        everything = grown(sources, terms, 2 * count)
        frames, sent = everything[:count], everything[count:]
        bits = sum(frame.bits for frame in frames)
        seconds = [
            best_seconds(partial(plan, frames, terms, tasks, Policy(budget), glossary, sent=before))
            for budget, before in ((bits // 10, ()), (bits // 10, sent), (bits, ()))
        ]
        print(f"| {count:,} | " + " | ".join(f"{one:.2f}" for one in seconds) + " |", flush=True)
    order = {
        verdict.at for verdict in plan(frames, terms, tasks, Policy(bits // 10), glossary).order
    }
    copies = sum(frames[at].bits for at in order if at % 5 == 4 and at - 1 in order)
    print(f"\nOf a tenth of the largest queue's bits, {copies / (bits // 10):.1%} go to copies.")
    embeddings = np.random.default_rng(0).standard_normal((100_000, EMBEDDING_SIZE), np.float32)
    signing = best_seconds(partial(signatures_of, embeddings))
    print(f"Signing 100,000 embeddings, which the rover does as it captions: {signing:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[25_000, 50_000, 100_000, 200_000])
    parser.add_argument("--cache", type=Path, default=CACHE)
    options = parser.parse_args()
    with one_core():
        main(options.images, options.cache, options.sizes)
