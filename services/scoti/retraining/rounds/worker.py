"""The process that trains and judges a round's version. `process` starts it."""

import os
import pickle
import shutil
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from scoti.errors import BadInput, NotFound, ScotiError
from scoti.models.version import ENCODER_FOLDER, MANIFEST, ModelVersion
from scoti.retraining.rounds.curriculum import Curriculum
from scoti.retraining.rounds.gate import judge
from scoti.retraining.rounds.process import Job, Progress, ViewsWanted, send
from scoti.retraining.rounds.verdict import Verdict
from scoti.retraining.training.features import FeatureCache, Pixels
from scoti.retraining.training.trainer import train
from scoti.rpc.image_messages import views_from
from scoti.terms.glossary import load_glossary

_NICENESS = 5
_IMAGES_A_REPORT = 50

Features = Mapping[str, tuple[Path, ...]]
Report = Callable[[str, float], None]


def train_and_judge(job: Job, features: Features, report: Report) -> Verdict:
    parent, glossary = ModelVersion.open(job.parent), load_glossary(job.glossary)
    report(f"Asking {parent.name}", 0)
    curriculum = Curriculum.of(job.material, features, parent, glossary)
    report("Training", 0)
    version = train(
        curriculum.training,
        curriculum.validation,
        job.destination,
        name=job.name,
        encoder=parent.encoder_weights(),
        glossary=glossary,
        parent=parent,
        recipe=curriculum.recipe,
        progress=lambda _, done: report("Training", done),
    )
    if (parent.folder / ENCODER_FOLDER).exists():
        shutil.copytree(parent.folder / ENCODER_FOLDER, version.folder / ENCODER_FOLDER)
    report(f"Comparing with {parent.name}", 0)
    verdict = judge(version, parent, curriculum)
    # The trainer counts and scores the parent's own answers too, which would flatter the version.
    labelled = max(parent.manifest.trained_on, curriculum.labelled)
    manifest = version.manifest.model_copy(
        update={"metrics": verdict.version_metrics, "trained_on": labelled}
    )
    (version.folder / MANIFEST).write_text(manifest.model_dump_json(indent=1), "utf-8")
    return verdict


def _features(job: Job, pixels: Callable[[str], Pixels], report: Report) -> Features:
    cache = FeatureCache(job.features, ModelVersion.open(job.parent).encoder_weights())
    features = {}
    image_ids = job.material.image_ids
    for place, image_id in enumerate(image_ids):
        if place % _IMAGES_A_REPORT == 0:
            report("Reading images", place / len(image_ids))
        # An image that was removed meanwhile, or whose file is damaged, must not stop the round.
        with suppress(BadInput, NotFound):
            features[image_id] = cache.files(image_id, partial(pixels, image_id))
    # The cache keeps one round's images, so it stays bounded and forgets those that were removed.
    for stale in set(job.features.rglob("*.npy")).difference(*features.values()):
        stale.unlink(missing_ok=True)
    return features


def main() -> None:
    os.nice(_NICENESS)
    # What a library prints must not get into the pipe.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def pixels(image_id: str) -> Pixels:
        send(answers, ViewsWanted(image_id))
        reply = pickle.load(sys.stdin.buffer)
        if isinstance(reply, ScotiError):
            raise reply
        # A caption is of the whole picture, and a mosaic's first view takes in most of it.
        first: Pixels = views_from(reply).pixels[0]
        return first

    def report(step: str, done: float) -> None:
        send(answers, Progress(step, done))

    job = pickle.load(sys.stdin.buffer)
    # The pipes close when the service dies, and nobody is then left to tell.
    with suppress(BrokenPipeError, EOFError):
        try:
            send(answers, train_and_judge(job, _features(job, pixels, report), report))
        except (ScotiError, OSError) as error:
            send(answers, error)


if __name__ == "__main__":
    main()
