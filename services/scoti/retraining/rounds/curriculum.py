"""A round's examples: what people said, and where they are silent, what the parent believes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from scoti.errors import Conflict
from scoti.models.captioner import Heads
from scoti.models.teaching import Background, term_probabilities
from scoti.models.version import FAMILIAR_FROM, ModelVersion
from scoti.retraining.rounds.material import Accepted, Material
from scoti.retraining.split import is_validation
from scoti.retraining.training.examples import Example
from scoti.retraining.training.prediction import Predictions, batches, predict
from scoti.retraining.training.recipe import WARM, Recipe
from scoti.terms.captions import corrections
from scoti.terms.glossary import Glossary

# Fewer held-out captions than this can neither choose an epoch nor judge a version.
ENOUGH_TO_JUDGE = 20
REHEARSAL_WEIGHT = 0.5
_SLOWEST_PACE = 0.05
# With this many captions that do not name a new term, they alone show what it is not.
_ENOUGH_COUNTEREXAMPLES = 500
_BACKGROUND_IMAGES = 2000

Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class Case:
    """An image, with what is believed of it and what the parent version said."""

    example: Example
    held_out: bool
    # People wrote or imported its caption. Otherwise the caption is a model's, voted for or not.
    written: bool
    parent_caption: str
    parent_probabilities: Matrix


@dataclass(frozen=True)
class Curriculum:
    cases: Sequence[Case]
    # The training images that people captioned or marked.
    labelled: int
    recipe: Recipe

    @classmethod
    def of(
        cls,
        material: Material,
        features: Mapping[str, tuple[Path, ...]],
        parent: ModelVersion,
        glossary: Glossary,
    ) -> Self:
        ids, files = list(features), list(features.values())
        captions = [material.captions.get(image) for image in ids]
        held_out = np.array([is_validation(image) for image in ids], dtype=bool)
        settled = [_settled(image, material, parent, glossary) for image in ids]
        labelled = [row for row, said in enumerate(settled) if said and not held_out[row]]
        if not labelled:
            raise Conflict("No caption or taught example is there to train on. Accept some more.")
        teacher = predict(parent, files)
        familiar = teacher.familiarity >= FAMILIAR_FROM
        beliefs = _known_terms(parent.terms, teacher, captions, settled, held_out)
        beliefs |= _new_terms(parent, material, files, captions, settled, held_out)
        cases = []
        for row, (caption, said) in enumerate(zip(captions, settled, strict=True)):
            if said or familiar[row]:
                targets = {term: float(column[row]) for term, column in beliefs.items()} | said
                echo = teacher.captions[row] if familiar[row] else None
                example = Example(
                    files[row],
                    caption.text if caption else echo,
                    targets,
                    weight=1.0 if said else REHEARSAL_WEIGHT,
                    complete=caption is not None,
                )
                case = Case(
                    example,
                    bool(held_out[row]),
                    bool(caption and caption.is_written),
                    teacher.captions[row],
                    teacher.term_probabilities[row],
                )
                cases.append(case)
        # A few captions must not outweigh the parent's thousands, unless it is lost among them.
        pace = max(
            len(labelled) / max(1, parent.manifest.trained_on), float(np.mean(~familiar[labelled]))
        )
        return cls(cases, len(labelled), replace(WARM, pace=min(1, max(pace, _SLOWEST_PACE))))

    @property
    def training(self) -> list[Example]:
        return [case.example for case in self.cases if not case.held_out]

    @property
    def validation(self) -> list[Example]:
        """A model's captions favour the epoch that changed least, so they only make up numbers."""
        held_out = [case for case in self.cases if case.held_out]
        written = [case for case in held_out if case.written]
        return [case.example for case in (written if len(written) >= ENOUGH_TO_JUDGE else held_out)]


def _settled(
    image: str, material: Material, parent: ModelVersion, glossary: Glossary
) -> dict[str, float]:
    said = {term: float(marks[image]) for term, marks in material.taught.items() if image in marks}
    if caption := material.captions.get(image):
        known = frozenset((*parent.terms, *material.taught))
        return corrections(caption.text, caption.edited_from, glossary, known) | said
    return said


def _known_terms(
    terms: Sequence[str],
    teacher: Predictions,
    captions: Sequence[Accepted | None],
    settled: Sequence[Mapping[str, float]],
    held_out: NDArray[np.bool_],
) -> dict[str, Matrix]:
    """The probability of each of the parent's terms, for images of which nobody settled it.

    A written caption's silence counts against a term as far as this team is in the habit of
    naming it. So a team that never writes "close view" does not make the model forget it.
    """
    prior = teacher.term_probabilities * (teacher.familiarity >= FAMILIAR_FROM)[:, None]
    written = np.array([bool(caption and caption.is_written) for caption in captions])
    seen = written & ~held_out
    stated = np.array([[said.get(term, np.nan) for term in terms] for said in settled])[seen]
    # A term that was taken out of a caption was no chance to name it.
    chances = (prior[seen] * (stated != 0)).sum(0)
    habit = np.minimum(1, ((stated == 1).sum(0) + 0.5) / (chances + 1))
    given_silence = prior * (1 - habit) / np.maximum(1 - prior * habit, 1e-6)
    beliefs = np.where(written[:, None], given_silence, prior).astype(np.float32)
    return dict(zip(terms, beliefs.T, strict=True))


def _new_terms(
    parent: ModelVersion,
    material: Material,
    files: Sequence[tuple[Path, ...]],
    captions: Sequence[Accepted | None],
    settled: Sequence[Mapping[str, float]],
    held_out: NDArray[np.bool_],
) -> dict[str, Matrix]:
    """The parent cannot speak for a new or taught term, so the learner of `scoti teach` does.

    Without it, a word that is in all of a few captions would come to fit every image.
    """
    training = np.flatnonzero(~held_out).tolist()
    named = Counter(term for row in training for term, shows in settled[row].items() if shows)
    written = np.array([bool(caption and caption.is_written) for caption in captions])
    terms = [
        term
        for term, count in named.items()
        if term in material.taught
        or (
            term not in parent.terms
            and WARM.least_examples <= count
            and written.sum() - count < _ENOUGH_COUNTEREXAMPLES
        )
    ]
    if not terms:
        return {}
    with torch.no_grad():
        embed = Heads.load(parent).embedding
        vectors = torch.cat(list(map(embed, batches([paths[0] for paths in files])))).numpy()
    background, beliefs = Background(vectors[training[-_BACKGROUND_IMAGES:]]), {}
    for term in terms:
        # A caption need not use a taught term, but one that lacks a new word speaks against it.
        against = written & (term not in material.taught)
        marked = [row for row in training if term in settled[row] or against[row]]
        shows = [bool(settled[row].get(term)) for row in marked]
        weights, bias = background.fit(vectors[marked], shows)
        beliefs[term] = term_probabilities(vectors, weights, bias) * ~against
    return beliefs
