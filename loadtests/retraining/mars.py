"""The Curiosity data set as encoder features, and a round on it without the services around it."""

import argparse
import hashlib
import random
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import platformdirs

from scoti.images.picture import open_picture
from scoti.images.products import Product
from scoti.images.views import model_views
from scoti.models.version import FAMILIAR_FROM, STARTER, ModelVersion
from scoti.retraining.evaluation.judgments import read_judgments
from scoti.retraining.evaluation.report import Answers, Report, measure
from scoti.retraining.rounds.material import Accepted, Material
from scoti.retraining.rounds.process import Job
from scoti.retraining.rounds.verdict import Verdict
from scoti.retraining.rounds.worker import train_and_judge
from scoti.retraining.settings import RetrainingSettings
from scoti.retraining.training.features import FeatureCache
from scoti.retraining.training.prediction import predict
from scoti.terms.caption_files import read_captions
from scoti.terms.glossary import load_glossary

FEATURES = platformdirs.user_cache_path("scoti") / "features"


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds train/, val/, test/ and the CSV files")
    return parser


class Mars:
    """Images are named by their file names."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.starter = folder, ModelVersion.open(STARTER)
        self.paths = {path.name: path for path in sorted(folder.glob("*/*.*"))}
        self.captions: dict[str, str] = {}
        self._model_labelled = defaultdict(list)
        for row in read_captions((folder / "captions.csv").read_bytes(), "captions.csv").captions:
            self.captions.setdefault(row.image, row.text)
            if row.source == "model-labelled":
                self._model_labelled[row.image].append(row.text)
        self._cache = FeatureCache(FEATURES, self.starter.encoder_weights())
        self.features = cache(self._features)

    def shuffled(self, split: str, seed: int = 0) -> list[str]:
        names = [name for name in self.captions if self.paths[name].parent.name == split]
        return random.Random(seed).sample(names, len(names))

    def run_round(
        self, parent: ModelVersion, captioned: Sequence[str], others: Sequence[str], to: Path
    ) -> tuple[ModelVersion, Verdict]:
        """As in an archive of these images, into which the captions were imported."""
        material = Material(
            captions={name: Accepted(self.captions[name]) for name in captioned},
            taught={},
            uncaptioned=sorted(others, key=_hash)[: RetrainingSettings().retrain_rehearsal_images],
        )
        job = Job(to.name, parent.folder, material, None, FEATURES, to)
        features = {name: self.features(name) for name in material.image_ids}
        verdict = train_and_judge(job, features, report=lambda step, done: None)
        return ModelVersion.open(to), verdict

    def measure(self, version: ModelVersion, split: str, without: Sequence[str] = ()) -> Report:
        names = sorted(set(self.shuffled(split)).difference(without))
        said = predict(version, [self.features(name) for name in names])
        unfamiliar = said.familiarity < FAMILIAR_FROM
        answers = Answers(
            version.name, version.terms, names, said.captions, said.term_probabilities, unfamiliar
        )
        file = self.folder / f"judgments-{split}.csv"
        judgments = read_judgments(file.read_bytes(), file.name)
        return measure(answers, self._model_labelled, judgments, load_glossary())

    def _features(self, name: str) -> tuple[Path, ...]:
        pixels = model_views(open_picture(Product(self.paths[name]))).pixels[0]
        return self._cache.files(hashlib.sha256(pixels).hexdigest(), lambda: pixels)


def headline(report: Report) -> dict[str, float]:
    precisions = {t.truth: t.mean_average_precision["terms"].value for t in report.truths}
    return {
        "mAP, people's labels": precisions["people"],
        "mAP, model-labelled": precisions["model"],
        "BLEU-4": report.captions["BLEU-4"].value,
    }


def _hash(name: str) -> bytes:
    return hashlib.sha256(f"id of {name}".encode()).digest()
