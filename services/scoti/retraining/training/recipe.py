"""The settings of a training run."""

from dataclasses import dataclass, field, replace

from scoti.models.version import Shape


@dataclass(frozen=True)
class Stage:
    epochs: int
    rate: float
    weight_decay: float


@dataclass(frozen=True)
class Recipe:
    """`shape` is used from random weights only: a warm start keeps its parent's."""

    terms: Stage = Stage(epochs=12, rate=4e-3, weight_decay=2.5)
    captions: Stage = Stage(epochs=14, rate=3e-3, weight_decay=0.6)
    # A few dozen examples make so short an epoch that nothing would be learnt in ten.
    least_steps: int = 100
    # Caption epochs without a better validation BLEU before training stops.
    patience: int = 8
    least_examples: int = 2
    # In a warm start, the parent's weights learn at this share of the rate of new ones.
    pace: float = 1.0
    seed: int = 0
    shape: Shape = field(default_factory=Shape)

    def lasting(self, epochs: int) -> "Recipe":
        terms, captions = (replace(stage, epochs=epochs) for stage in (self.terms, self.captions))
        return replace(self, terms=terms, captions=captions)


# Weight decay would wear away what the parent knew and the new examples do not mention.
WARM = Recipe(
    terms=Stage(epochs=4, rate=5e-4, weight_decay=0.0),
    captions=Stage(epochs=6, rate=1.5e-3, weight_decay=0.0),
    patience=2,
)
