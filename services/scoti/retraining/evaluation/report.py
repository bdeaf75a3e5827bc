"""Every figure of an evaluation, each with an interval from resampling the images."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from scoti.retraining.evaluation.judgments import JudgedQuery
from scoti.retraining.metrics.bootstrap import Estimate, estimate, resample
from scoti.retraining.metrics.captions import CAPTION_METRICS, CaptionTally
from scoti.retraining.metrics.precision import resampled_precision
from scoti.scoring.rankers import Ranker, score_candidates
from scoti.terms.captions import caption_terms
from scoti.terms.glossary import Glossary
from scoti.terms.query import parse_query

CALIBRATION_BANDS = ((0.1, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.0))


@dataclass(frozen=True)
class Answers:
    """What a version said of some images: a row an image, and a column a term."""

    version: str
    terms: Sequence[str]
    images: Sequence[str]
    captions: Sequence[str]
    probabilities: NDArray[np.float32]
    unfamiliar: NDArray[np.bool_]


@dataclass(frozen=True)
class Band:
    """The terms that were given a probability from `low` to `high`."""

    low: float
    high: float
    count: int
    mean_probability: float
    share_that_hold: Estimate


@dataclass(frozen=True)
class QueryScore:
    id: str
    query: str
    truth: str
    judged: int
    relevant: int
    average_precision: dict[str, Estimate]


@dataclass(frozen=True)
class TruthScore:
    truth: str
    queries: int
    chance: float
    mean_average_precision: dict[str, Estimate]


@dataclass
class Report:
    version: str
    images: int
    unfamiliar: Estimate
    captioned_images: int = 0
    captions: dict[str, Estimate] = field(default_factory=dict)
    calibration: list[Band] = field(default_factory=list)
    truths: list[TruthScore] = field(default_factory=list)
    queries: list[QueryScore] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def measure(
    answers: Answers,
    references: Mapping[str, Sequence[str]],
    judgments: Sequence[JudgedQuery],
    glossary: Glossary,
) -> Report:
    """`references` has people's captions by image name. Either it or `judgments` may be empty."""
    copies = resample(len(answers.images))
    unfamiliar = estimate(copies @ answers.unfamiliar / len(answers.images))
    report = Report(answers.version, len(answers.images), unfamiliar)
    rows = [row for row, image in enumerate(answers.images) if image in references]
    if rows:
        captions = [references[answers.images[row]] for row in rows]
        scores = CaptionTally([answers.captions[row] for row in rows], captions)
        report.captioned_images = len(rows)
        report.captions = dict(
            zip(CAPTION_METRICS, map(estimate, scores(resample(len(rows))).T), strict=True)
        )
        holds = np.array([term_truth(texts, answers.terms, glossary) for texts in captions])
        report.calibration = _calibration(answers.probabilities[rows], holds)
    _add_rankings(report, answers, judgments, glossary, copies)
    return report


def term_truth(captions: Sequence[str], terms: Sequence[str], glossary: Glossary) -> list[float]:
    """For each term, the share of one image's captions that name or imply it."""
    named = [caption_terms(caption, glossary, frozenset(terms)).named for caption in captions]
    return [sum(term in found for found in named) / len(named) for term in terms]


def _calibration(probabilities: NDArray[np.float32], holds: NDArray[np.float64]) -> list[Band]:
    copies, bands = resample(len(holds)), []
    for low, high in CALIBRATION_BANDS:
        inside = (probabilities > low) & (probabilities <= high)
        if inside.any():
            with np.errstate(invalid="ignore"):
                shares = (copies @ (holds * inside).sum(1)) / (copies @ inside.sum(1))
            mean = float(probabilities[inside].mean())
            bands.append(Band(low, high, int(inside.sum()), mean, estimate(shares)))
    return bands


def _add_rankings(
    report: Report,
    answers: Answers,
    judgments: Sequence[JudgedQuery],
    glossary: Glossary,
    copies: NDArray[np.float64],
) -> None:
    draws: dict[str, list[NDArray[np.float64]]] = defaultdict(list)
    for judged in judgments:
        rows = [row for row, image in enumerate(answers.images) if image in judged.relevant]
        relevant = [judged.relevant[answers.images[row]] for row in rows]
        if not any(relevant):
            report.notes.append(f'"{judged.text}" is left out: none of the images is relevant.')
            continue
        scores, notes = _search(answers, judged.text, glossary)
        report.notes += [f'"{judged.text}": {note}' for note in notes]
        precisions = np.array(
            [resampled_precision(relevant, ranking[rows], copies[:, rows]) for ranking in scores]
        )
        draws[judged.truth].append(precisions)
        report.queries.append(
            QueryScore(
                judged.id, judged.text, judged.truth, len(rows), sum(relevant), _each(precisions)
            )
        )
    for truth, of_queries in draws.items():
        chance = np.mean([q.relevant / q.judged for q in report.queries if q.truth == truth])
        # A draw can miss every relevant image of a rare query. Its mean is then of the others.
        means = np.ma.masked_invalid(of_queries).mean(axis=0).filled(np.nan)
        report.truths.append(TruthScore(truth, len(of_queries), float(chance), _each(means)))


def _search(
    answers: Answers, text: str, glossary: Glossary
) -> tuple[list[NDArray[np.float32]], list[str]]:
    """Each ranker's scores, with unfamiliar images last as a search puts them."""
    query = parse_query(text, frozenset(answers.terms), glossary)
    rankings = []
    for ranker in Ranker:
        scores = score_candidates(
            query,
            ranker,
            terms=answers.terms,
            probabilities=answers.probabilities,
            captions=answers.captions,
        )
        rankings.append(np.where(answers.unfamiliar, scores - 2, scores))
    notes = [str(note) for note in query.notes if note.kind != "filter"]
    if query.missions or query.cameras or query.sols:
        notes.append("Its filters were not applied.")
    return rankings, notes


def _each(by_ranker: NDArray[np.float64]) -> dict[str, Estimate]:
    return {str(name): estimate(row) for name, row in zip(Ranker, by_ranker, strict=True)}
