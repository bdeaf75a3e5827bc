"""Trains the decoder on the finished term head's output, and stops early on validation BLEU."""

import copy
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor
from torch.nn import functional

from scoti.models.captioner import Heads
from scoti.models.decoder import Decoder
from scoti.models.version import END, Epoch, spell
from scoti.retraining.metrics.captions import corpus_bleu
from scoti.retraining.training.examples import PADDING, Lessons
from scoti.retraining.training.prediction import batches
from scoti.retraining.training.recipe import Recipe
from scoti.retraining.training.schedule import Inherited, Schedule

# The head is surer of the images that it learnt from than it will be of others.
_LOGIT_NOISE = 1.0
# The first is taken where there is no held-out caption to choose by.
_WORD_REWARDS = (0.5, 0.3, 0.7)


@torch.no_grad()
def _inputs(heads: Heads, paths: list[Path]) -> tuple[Tensor, Tensor]:
    regions, logits = [], []
    for features in batches(paths):
        term_logits, _, patches = heads.term_head(features)
        regions.append(heads.decoder.regions(patches).half())
        logits.append(heads.term_head.conclude(term_logits))
    return torch.cat(regions), torch.cat(logits)


class _Judge:
    """Corpus BLEU-4 on the validation images."""

    def __init__(self, heads: Heads, validation: Lessons, words: tuple[str, ...]) -> None:
        references = validation.references
        self._references = list(references.values())
        self._inputs = _inputs(heads, list(references)) if references else None
        self._heads, self._words = heads, words

    @torch.no_grad()
    def best_bleu(self) -> float | None:
        """Also leaves the decoder with the reward for a word that scores best."""
        if self._inputs is None:
            return None
        regions, logits = self._inputs
        scores = {}
        for reward in _WORD_REWARDS:
            _reward_words(self._heads.decoder, reward)
            tokens, _ = self._heads.caption(regions, torch.sigmoid(logits))
            scores[reward] = corpus_bleu(spell(tokens.tolist(), self._words), self._references)
        _reward_words(self._heads.decoder, max(scores, key=scores.__getitem__))
        return max(scores.values())


def _reward_words(decoder: Decoder, reward: float) -> None:
    decoder.preference.fill_(reward)
    decoder.preference[END] = 0


def train_captions(
    heads: Heads,
    words: tuple[str, ...],
    training: Lessons,
    validation: Lessons,
    recipe: Recipe,
    inherited: Inherited,
) -> Iterator[Epoch]:
    decoder = heads.eval().decoder
    captioned = (training.tokens[:, 0] != PADDING).nonzero()[:, 0]
    if not len(captioned):
        return
    tokens, weights = training.tokens[captioned], training.weights[captioned]
    regions, logits = _inputs(heads, [training.examples[row].features[0] for row in captioned])
    _reward_words(decoder, _WORD_REWARDS[0])
    judge = _Judge(heads, validation, words)
    schedule = Schedule(decoder, len(tokens), recipe.captions, recipe, inherited)
    best_bleu, best_epoch, best = 0.0, 0, decoder.state_dict()
    for epoch in range(1, recipe.captions.epochs + 1):
        decoder.train()
        losses = []
        for rows in schedule.epoch():
            wanted = tokens[rows][:, (tokens[rows] != PADDING).any(0)]
            noisy = logits[rows] + _LOGIT_NOISE * torch.randn_like(logits[rows])
            guessed = decoder(regions[rows], torch.sigmoid(noisy), wanted.clamp(min=END))
            each = functional.cross_entropy(guessed.transpose(1, 2), wanted, reduction="none")
            loss = (each.sum(1) * weights[rows]).mean()
            schedule.learn(loss)
            losses.append(loss.item())
        decoder.eval()
        bleu = judge.best_bleu()
        yield Epoch(
            stage="captions", epoch=epoch, training_loss=fmean(losses), validation_bleu=bleu
        )
        if (bleu or 0.0) >= best_bleu:
            best_bleu, best_epoch, best = bleu or 0.0, epoch, copy.deepcopy(decoder.state_dict())
        # BLEU swings while the learning rate is high, so the first half always runs.
        elif epoch - best_epoch >= recipe.patience and 2 * epoch > recipe.captions.epochs:
            break
    decoder.load_state_dict(best)
