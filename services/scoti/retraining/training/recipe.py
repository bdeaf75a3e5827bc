"""The settings of a training run."""

from dataclasses import dataclass, field

from scoti.models.version import Shape


@dataclass(frozen=True)
class Recipe:
    """`shape` is used from random weights only: a warm start keeps its parent's."""

    term_epochs: int = 10
    caption_epochs: int = 14
    # A few dozen examples make so short an epoch that nothing would be learnt in ten.
    least_steps: int = 150
    # Caption epochs without a better validation BLEU before training stops.
    patience: int = 4
    least_examples: int = 2
    seed: int = 0
    shape: Shape = field(default_factory=Shape)


WARM = Recipe(term_epochs=4, caption_epochs=6, patience=2)
