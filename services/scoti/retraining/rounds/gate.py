"""Decides whether a round's version is no worse than its parent.

Only held-out captions that people wrote can show which is better. A model's own caption, voted for
or not, can only show how far the new version has strayed from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scoti.models.version import ModelVersion
from scoti.retraining.metrics.bootstrap import resample
from scoti.retraining.metrics.captions import CAPTION_METRICS, CaptionTally, caption_scores
from scoti.retraining.metrics.precision import average_precision
from scoti.retraining.rounds.curriculum import ENOUGH_TO_JUDGE, Case, Curriculum
from scoti.retraining.rounds.verdict import Check, Verdict
from scoti.retraining.training.prediction import predict

# The share of the parent's score on its own answers that a version must keep.
_TERMS_KEPT = 0.9
_WORDING_KEPT = 0.6
# The same weights give slightly different probabilities in different batches.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class _Trial:
    """Both versions' answers on some images. Each pair has the parent first."""

    references: list[list[str]]
    holds: NDArray[np.bool_]
    captions: tuple[list[str], list[str]]
    probabilities: tuple[NDArray[np.float32], NDArray[np.float32]]

    @classmethod
    def of(cls, cases: Sequence[Case], version: ModelVersion, parent: ModelVersion) -> "_Trial":
        answers = predict(version, [case.example.features for case in cases])
        # Only the parent's terms count, so that gaining new ones cannot hide losing old ones.
        columns = [version.terms.index(term) for term in parent.terms]
        return cls(
            [[case.example.caption or ""] for case in cases],
            np.array([[case.example.targets[t] >= 0.5 for t in parent.terms] for case in cases]),
            ([case.parent_caption for case in cases], answers.captions),
            (
                np.array([case.parent_probabilities for case in cases]),
                answers.term_probabilities[:, columns],
            ),
        )

    def metrics(self, side: int) -> dict[str, float]:
        return caption_scores(self.captions[side], self.references)


def judge(version: ModelVersion, parent: ModelVersion, curriculum: Curriculum) -> Verdict:
    cases = [case for case in curriculum.cases if case.example.caption]
    written = [case for case in cases if case.held_out and case.written]
    others = [case for case in cases if case.held_out and not case.written]
    by_people = _Trial.of(written, version, parent) if written else None
    if by_people and len(written) >= ENOUGH_TO_JUDGE:
        checks = _no_worse(by_people)
        if len(others) >= ENOUGH_TO_JUDGE:
            checks += _terms_kept(_Trial.of(others, version, parent))
        evidence = "It was judged on held-out captions that were written or imported."
    else:
        evidence = (
            f"Judging takes {ENOUGH_TO_JUDGE} held-out captions that were written or imported. "
            f"With {len(written)}, it was checked only for keeping what {parent.name} knew"
        )
        if len(others) < ENOUGH_TO_JUDGE:
            others = [case for case in cases if case.held_out or not case.written]
            others = others if len(others) >= ENOUGH_TO_JUDGE else cases
            evidence += ", partly on images that it trained on"
        evidence += "."
        trial = _Trial.of(others, version, parent) if others else None
        checks = [*_terms_kept(trial), _wording_kept(trial)] if trial else []
    return Verdict(
        checks=checks,
        evidence=evidence,
        held_out_captions=len(written),
        parent_metrics=by_people.metrics(0) if by_people else {},
        version_metrics=by_people.metrics(1) if by_people else {},
        new_terms=[term for term in version.terms if term not in parent.terms],
    )


def _no_worse(trial: _Trial) -> list[Check]:
    copies = resample(len(trial.references))
    bleus = [
        CaptionTally(captions, trial.references)(copies)[:, CAPTION_METRICS.index("BLEU-4")]
        for captions in trial.captions
    ]
    overlaps = [_term_overlap(trial.holds, side, copies) for side in trial.probabilities]
    return [_paired("BLEU-4", bleus, trial), _paired("Term agreement", overlaps, trial)]


def _term_overlap(
    holds: NDArray[np.bool_], probabilities: NDArray[np.float32], copies: NDArray[np.float64]
) -> NDArray[np.float64]:
    """One less the squared error for each term that holds: 1 is perfect, and 0 names nothing."""
    errors = np.square(probabilities - holds).sum(1)
    return np.asarray(1 - (copies @ errors) / np.maximum(copies @ holds.sum(1), 1))


def _paired(name: str, draws: Sequence[NDArray[np.float64]], trial: _Trial) -> Check:
    """A fall of under one standard error is noise."""
    parent, version = draws
    return Check(
        name=name,
        images=len(trial.references),
        parent_score=parent[0],
        version_score=version[0],
        least_score=parent[0] - np.std(version - parent) - _ROUNDING,
    )


def _terms_kept(trial: _Trial) -> list[Check]:
    if not trial.holds.any():
        return []
    scores = [average_precision(trial.holds.ravel(), side.ravel()) for side in trial.probabilities]
    return [_kept("Average precision on the terms so far", scores, _TERMS_KEPT, trial)]


def _wording_kept(trial: _Trial) -> Check:
    scores = [trial.metrics(side)["ROUGE-L"] for side in (0, 1)]
    return _kept("ROUGE-L against the captions so far", scores, _WORDING_KEPT, trial)


def _kept(name: str, scores: Sequence[float], share: float, trial: _Trial) -> Check:
    parent, version = scores
    return Check(
        name=name,
        images=len(trial.references),
        parent_score=parent,
        version_score=version,
        least_score=share * parent,
    )
