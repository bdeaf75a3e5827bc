"""Runs a version on image files, through the same steps as `scoti add`."""

from collections.abc import Callable, Iterable

import numpy as np

from scoti.captioning.captioner import Captioner
from scoti.captioning.files import caption_files
from scoti.errors import BadInput
from scoti.images.products import Product, Skipped
from scoti.models.version import ModelVersion
from scoti.retraining.evaluation.report import Answers


def answers_of(
    version: ModelVersion, products: Iterable[Product], skipped: Callable[[str], None]
) -> Answers:
    """Images are named by their paths. `skipped` is told why one could not be read."""
    images, captions, probabilities, unfamiliar = [], [], [], []
    with Captioner() as captioner:
        for file in caption_files(captioner, version, products):
            if isinstance(file, Skipped):
                skipped(file.cause)
                continue
            images.append(str(file.product.data))
            captions.append(file.description.caption)
            probabilities.append(file.description.term_probabilities)
            unfamiliar.append(file.description.unfamiliar)
    if not images:
        raise BadInput("None of the images could be read, so there is nothing to measure.")
    return Answers(
        version.name, version.terms, images, captions, np.array(probabilities), np.array(unfamiliar)
    )
