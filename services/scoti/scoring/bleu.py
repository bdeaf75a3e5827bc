"""The published ranking: BLEU with a caption as the candidate and all tasks as references."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scoti._scorer import PUBLISHED_WEIGHTS, log_bleu
from scoti.errors import BadInput

ORDERS = len(PUBLISHED_WEIGHTS)


def bleu(
    captions: Sequence[str],
    tasks: Sequence[str],
    *,
    weights: Sequence[float] = PUBLISHED_WEIGHTS,
    smoothed: bool = False,
    log: bool = False,
) -> NDArray[np.float64]:
    """Score each caption against the tasks.

    `weights` are those of the 1-grams and up. With `log`, a score of 0 is minus infinity.
    """
    if isinstance(captions, str) or isinstance(tasks, str):
        raise BadInput("Captions and tasks are lists of strings. Put a single one in brackets.")
    if len(tasks) == 0:
        raise BadInput("There is no task to score against. Give at least one.")
    if len(weights) > ORDERS or not any(weights) or not all(0 <= w < math.inf for w in weights):
        raise BadInput(
            f"The weights {list(weights)} cannot be used. Give 1 to {ORDERS} numbers, "
            "none negative and not all 0."
        )
    padded = [*weights, *[0.0] * (ORDERS - len(weights))]
    try:
        scores = log_bleu(captions, list(tasks), padded, smoothed)
    except (TypeError, UnicodeError) as error:
        raise BadInput(f"Every caption and task must be text: {error}.") from None
    return scores if log else np.exp(scores, out=scores)
