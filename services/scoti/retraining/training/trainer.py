"""A whole training run: from examples to a version folder."""

import re
import tempfile
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import torch
from pydantic import ValidationError

from scoti.errors import BadInput, Conflict
from scoti.models.captioner import Heads
from scoti.models.encoders import EncoderWeights
from scoti.models.version import NAME, Epoch, Manifest, ModelVersion, spell
from scoti.retraining.metrics.captions import caption_scores
from scoti.retraining.training.caption_stage import train_captions
from scoti.retraining.training.codebook import fit_codebook
from scoti.retraining.training.examples import Example, Lessons, Vocabulary
from scoti.retraining.training.landmarks import fit_familiarity, widen_familiarity
from scoti.retraining.training.prediction import batches
from scoti.retraining.training.recipe import WARM, Recipe
from scoti.retraining.training.schedule import Inherited
from scoti.retraining.training.term_stage import standardise, train_terms
from scoti.terms.glossary import Glossary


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
    check_destination(destination, name)
    vocabulary = Vocabulary.grown(parent, training, glossary, recipe.least_examples)
    if not training or not vocabulary.terms:
        raise BadInput(
            f"There is nothing to learn: no term is in {recipe.least_examples} or more of the "
            f"{len(training)} training captions. Add captions."
        )
    manifest = _manifest(name, encoder, vocabulary, parent, recipe)
    lessons, held_out = (Lessons.of(e, vocabulary, glossary) for e in (training, validation))
    curve = []
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(recipe.seed)
        heads, inherited = _first_weights(manifest, lessons, parent)
        heads.word_terms.copy_(vocabulary.word_terms())
        for epoch in chain(
            train_terms(heads.term_head, lessons, held_out, recipe, inherited),
            train_captions(heads, manifest.words, lessons, held_out, recipe, inherited),
        ):
            curve.append(epoch)
            if progress:
                progress(epoch, len(curve) / (recipe.terms.epochs + recipe.captions.epochs))
        if parent:
            codebook = parent.manifest.codebook
            widen_familiarity(heads.familiarity, lessons)
        else:
            codebook = fit_codebook(heads.embedding, lessons)
            fit_familiarity(heads.familiarity, lessons, held_out, encoder)
    results = {
        "codebook": codebook,
        "trained_on": len(set(lessons.originals)),
        "curve": tuple(curve),
        "metrics": _caption_metrics(heads, manifest.words, held_out),
    }
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=destination.parent) as scratch:
        partial = Path(scratch, "version")
        partial.mkdir()
        heads.write(manifest.model_copy(update=results), partial)
        partial.replace(destination)
    return ModelVersion.open(destination)


def check_destination(destination: Path, name: str) -> None:
    if not re.fullmatch(NAME, name):
        raise BadInput(
            f"{name!r} cannot name a version. Use up to 64 letters, digits, dots and hyphens."
        )
    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise Conflict(
            f"{destination}: already exists, and a version is never overwritten. "
            "Choose a new folder."
        )


@torch.no_grad()
def _caption_metrics(heads: Heads, words: tuple[str, ...], held_out: Lessons) -> dict[str, float]:
    references = held_out.references
    tokens = [row for batch in batches(list(references)) for row in heads(batch)[0].tolist()]
    return caption_scores(spell(tokens, words), list(references.values())) if tokens else {}


def _manifest(
    name: str,
    encoder: EncoderWeights,
    vocabulary: Vocabulary,
    parent: ModelVersion | None,
    recipe: Recipe,
) -> Manifest:
    if parent and (parent.encoder, parent.manifest.encoder_sha256) != (
        encoder.encoder,
        encoder.sha256,
    ):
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
def _first_weights(
    manifest: Manifest, lessons: Lessons, parent: ModelVersion | None
) -> tuple[Heads, Inherited]:
    heads = Heads(manifest)
    # Each term starts at its base rate, so that training goes straight to telling images apart.
    rates = torch.stack([lessons.named.base_rates, lessons.prominent.base_rates], 1)
    for member in heads.term_head.members:
        member.get_parameter("base").copy_(rates.logit())
    if parent is None:
        standardise(heads.term_head, lessons)
        return heads, {}
    # New words and terms come last, so the parent's weights fill the leading rows and columns.
    grown, inherited = heads.state_dict(keep_vars=True), {}
    grown["decoder.read_terms.weight"].zero_()
    for name, tensor in Heads.load(parent).state_dict().items():
        part = inherited[grown[name]] = tuple(slice(size) for size in tensor.shape)
        grown[name][part] = tensor
    return heads, inherited
