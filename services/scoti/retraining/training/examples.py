"""What a model learns from, and its translation into tensors."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from scoti._scorer import tokenize
from scoti.models.version import END, MAX_WORDS, RESERVED_WORDS, ModelVersion
from scoti.terms.captions import caption_terms
from scoti.terms.glossary import Glossary
from scoti.terms.words import key_of

# The loss skips this place in a row of tokens.
PADDING = -100


@dataclass(frozen=True)
class Example:
    """One caption of one image. Examples with the same `features` are of the same image.

    `targets` overrides what the caption says of a term, with any value from 0 to 1. A term that
    neither mentions counts as absent if the example is `complete`, and as unknown if not.
    `prominent` says, where people labelled it, how far a term is a main subject of the image.
    """

    features: tuple[Path, ...]
    caption: str | None
    targets: Mapping[str, float] = field(default_factory=dict)
    weight: float = 1.0
    complete: bool = True
    prominent: Mapping[str, float] = field(default_factory=dict)

    def stated(self, glossary: Glossary) -> dict[str, float]:
        if self.caption is None:
            return dict(self.targets)
        said = caption_terms(self.caption, glossary)
        return {
            **dict.fromkeys(said.denied, 0.0),
            **dict.fromkeys(said.named, 1.0),
            **self.targets,
        }


@dataclass(frozen=True)
class Vocabulary:
    words: tuple[str, ...]
    terms: tuple[str, ...]

    @classmethod
    def grown(
        cls,
        parent: ModelVersion | None,
        examples: Sequence[Example],
        glossary: Glossary,
        least_examples: int,
    ) -> "Vocabulary":
        """The parent's words and terms in their places, then the new ones."""
        words = Counter(w for e in examples for w in set(tokenize(e.caption or "")))
        terms = Counter(t for e in examples for t, p in e.stated(glossary).items() if p >= 0.5)

        def extended(known: tuple[str, ...], counts: Counter[str]) -> tuple[str, ...]:
            common = {name for name, count in counts.items() if count >= least_examples}
            return (*known, *sorted(common.difference(known)))

        return cls(
            extended(parent.words if parent else RESERVED_WORDS, words),
            extended(parent.terms if parent else (), terms),
        )

    def word_terms(self) -> Tensor:
        """[words, terms]: 1 where the word, in the singular or the plural, is in the term."""
        parts = [set(map(key_of, term.split())) for term in self.terms]
        keys = map(key_of, self.words[len(RESERVED_WORDS) :])
        table = torch.tensor([[float(key in part) for part in parts] for key in keys])
        return torch.cat([torch.zeros(len(RESERVED_WORDS), len(parts)), table])


@dataclass(frozen=True)
class Truth:
    """A row for each example and a column for each term. The weight is 0 where it is unknown."""

    targets: Tensor
    weights: Tensor

    @classmethod
    def of(
        cls, rows: Sequence[Mapping[str, float]], weights: Tensor, terms: tuple[str, ...]
    ) -> "Truth":
        table = torch.tensor([[float(row.get(term, -1)) for term in terms] for row in rows])
        table = table.reshape(len(rows), len(terms))
        return cls(table.clamp(0, 1), (table >= 0) * weights.unsqueeze(1))

    @cached_property
    def base_rates(self) -> Tensor:
        return ((self.targets * self.weights).sum(0) + 1) / (self.weights.sum(0) + 2)


@dataclass(frozen=True)
class Lessons:
    """Examples as tensors, one row each."""

    examples: Sequence[Example]
    weights: Tensor
    named: Truth
    prominent: Truth
    tokens: Tensor

    @classmethod
    def of(
        cls, examples: Sequence[Example], vocabulary: Vocabulary, glossary: Glossary
    ) -> "Lessons":
        word_ids = {word: number for number, word in enumerate(vocabulary.words)}
        absent = dict.fromkeys(vocabulary.terms, 0.0)
        named, tokens = [], []
        for example in examples:
            complete = example.complete and example.caption is not None
            named.append((absent if complete else {}) | example.stated(glossary))
            ids = [word_ids[word] for word in tokenize(example.caption or "") if word in word_ids]
            ids = [*ids[:MAX_WORDS], END] if ids else []
            tokens.append(ids + [PADDING] * (MAX_WORDS + 1 - len(ids)))
        weights = torch.tensor([float(example.weight) for example in examples])
        return cls(
            examples,
            weights,
            Truth.of(named, weights, vocabulary.terms),
            Truth.of([example.prominent for example in examples], weights, vocabulary.terms),
            torch.tensor(tokens, dtype=torch.long).reshape(-1, MAX_WORDS + 1),
        )

    def __len__(self) -> int:
        return len(self.examples)

    @property
    def references(self) -> dict[Path, list[str]]:
        """The captions of each image that has any."""
        captions: dict[Path, list[str]] = {}
        for example in self.examples:
            if example.caption:
                captions.setdefault(example.features[0], []).append(example.caption)
        return captions

    @property
    def originals(self) -> list[Path]:
        return [example.features[0] for example in self.examples]
