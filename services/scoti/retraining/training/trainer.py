"""A whole training run: from examples to a version folder."""

import tempfile
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import torch
from pydantic import ValidationError

from scoti.errors import BadInput, Conflict
from scoti.models.captioner import Heads
from scoti.models.encoders import EncoderWeights
from scoti.models.version import Epoch, Manifest, ModelVersion
from scoti.retraining.training.caption_stage import train_captions
from scoti.retraining.training.examples import Example, Lessons, Vocabulary
from scoti.retraining.training.landmarks import fit_familiarity
from scoti.retraining.training.recipe import WARM, Recipe
from scoti.retraining.training.term_stage import standardise, train_terms
from scoti.terms.glossary import Glossary

_TERM_RATE, _CAPTION_RATE = 1e-3, 3e-3
_WARM_SHARE_OF_RATE = 0.5


def train(
    training: Sequence[Example],
    validation: Sequence[Example],
    destination: Path,
    *,
    name: str,
    encoder: EncoderWeights,
    glossary: Glossary,
    parent: ModelVersion | None = None,
    recipe: Recipe | None = None,
    progress: Callable[[Epoch, float], None] | None = None,
) -> ModelVersion:
    """Trains from random weights, or on from `parent`, and writes the folder `destination`.

    `progress` gets each epoch and the share of the run that is done. It may raise to cancel.
    The folder appears whole or not at all.
    """
    recipe = recipe or (WARM if parent else Recipe())
    check_destination(destination)
    vocabulary = Vocabulary.grown(parent, training, glossary, recipe.least_examples)
    if not training or not vocabulary.terms:
        raise BadInput(
            f"There is nothing to learn: no term is in {recipe.least_examples} or more of the "
            f"{len(training)} training captions. Add captions."
        )
    manifest = _manifest(name, encoder, vocabulary, parent, recipe)
    lessons, held_out = (Lessons.of(e, vocabulary, glossary) for e in (training, validation))
    pace = _WARM_SHARE_OF_RATE if parent else 1.0
    curve = []
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(recipe.seed)
        heads = _first_weights(manifest, lessons, parent)
        for epoch in chain(
            train_terms(heads.term_head, lessons, held_out, recipe, pace * _TERM_RATE),
            train_captions(heads, manifest.words, lessons, held_out, recipe, pace * _CAPTION_RATE),
        ):
            curve.append(epoch)
            if progress:
                progress(epoch, len(curve) / (recipe.term_epochs + recipe.caption_epochs))
        fit_familiarity(heads.familiarity, lessons)
    bleus = [epoch.validation_bleu for epoch in curve if epoch.validation_bleu is not None]
    results = {
        "trained_on": len(set(lessons.originals)),
        "curve": tuple(curve),
        "metrics": {"validation_bleu_4": max(bleus)} if bleus else {},
    }
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=destination.parent) as scratch:
        partial = Path(scratch, "version")
        partial.mkdir()
        heads.write(manifest.model_copy(update=results), partial)
        partial.replace(destination)
    return ModelVersion.open(destination)


def check_destination(destination: Path) -> None:
    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise Conflict(
            f"{destination}: already exists, and a version is never overwritten. "
            "Choose a new folder."
        )


def _manifest(
    name: str,
    encoder: EncoderWeights,
    vocabulary: Vocabulary,
    parent: ModelVersion | None,
    recipe: Recipe,
) -> Manifest:
    if parent and parent.manifest.encoder_sha256 != encoder.sha256:
        raise BadInput(
            f"Version {parent.name} stands on another encoder than {encoder.file}. "
            "Use its own, or train from random weights."
        )
    try:
        return Manifest(
            name=name,
            parent=parent.name if parent else None,
            encoder=encoder.encoder.name,
            encoder_revision=encoder.encoder.revision,
            encoder_sha256=encoder.sha256,
            shape=parent.manifest.shape if parent else recipe.shape,
            words=vocabulary.words,
            terms=vocabulary.terms,
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(f"Version {name!r}: {first['loc'][0]}: {first['msg']}.") from error


@torch.no_grad()
def _first_weights(manifest: Manifest, lessons: Lessons, parent: ModelVersion | None) -> Heads:
    heads = Heads(manifest)
    # Each term starts at its base rate, so that training goes straight to telling images apart.
    base_rates = ((lessons.targets * lessons.known).sum(0) + 1) / (lessons.known.sum(0) + 2)
    for name, parameter in heads.term_head.named_parameters():
        if name.endswith("whole.bias"):
            parameter.copy_(base_rates.logit())
    if parent is None:
        standardise(heads.term_head, lessons)
        return heads
    # New words and terms come last, so the parent's weights fill the leading rows and columns.
    grown = heads.state_dict()
    for name, tensor in Heads.load(parent).state_dict().items():
        grown[name][tuple(slice(size) for size in tensor.shape)] = tensor
    return heads
