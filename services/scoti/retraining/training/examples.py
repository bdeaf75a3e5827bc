"""What a model learns from, and its translation into tensors."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from scoti._scorer import tokenize
from scoti.models.version import END, MAX_WORDS, RESERVED_WORDS, ModelVersion
from scoti.terms.captions import caption_terms
from scoti.terms.glossary import Glossary

# The loss skips this place in a row of tokens.
PADDING = -100


@dataclass(frozen=True)
class Example:
    """One caption of one image. Examples with the same `features` are of the same image.

    `targets` overrides what the caption says of a term, with any value from 0 to 1. A term that
    neither mentions counts as absent if the example is `complete`, and as unknown if not.
    """

    features: tuple[Path, ...]
    caption: str | None
    targets: Mapping[str, float] = field(default_factory=dict)
    weight: float = 1.0
    complete: bool = True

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


@dataclass(frozen=True)
class Lessons:
    """Examples as tensors, one row each. `known` is 0 where a term's truth is not known."""

    examples: Sequence[Example]
    targets: Tensor
    known: Tensor
    weights: Tensor
    tokens: Tensor

    @classmethod
    def of(
        cls, examples: Sequence[Example], vocabulary: Vocabulary, glossary: Glossary
    ) -> "Lessons":
        terms, word_ids = vocabulary.terms, {w: n for n, w in enumerate(vocabulary.words)}
        targets, known, tokens = [], [], []
        for example in examples:
            stated = example.stated(glossary)
            complete = example.complete and example.caption is not None
            targets.append([stated.get(term, 0.0) for term in terms])
            known.append([float(complete or term in stated) for term in terms])
            ids = [word_ids[word] for word in tokenize(example.caption or "") if word in word_ids]
            ids = [*ids[:MAX_WORDS], END] if ids else []
            tokens.append(ids + [PADDING] * (MAX_WORDS + 1 - len(ids)))
        return cls(
            examples,
            torch.tensor(targets).reshape(-1, len(terms)),
            torch.tensor(known).reshape(-1, len(terms)),
            torch.tensor([float(example.weight) for example in examples]),
            torch.tensor(tokens, dtype=torch.long).reshape(-1, MAX_WORDS + 1),
        )

    def __len__(self) -> int:
        return len(self.examples)

    @property
    def originals(self) -> list[Path]:
        return [example.features[0] for example in self.examples]
