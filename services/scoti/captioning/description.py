"""One description of a picture, from the model's output for each of its views."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scoti.captioning.runner import Outputs
from scoti.models.version import END, FAMILIAR_FROM, ModelVersion


@dataclass(frozen=True)
class Description:
    """Boxes are left, top, right and bottom, as shares of the picture."""

    version: ModelVersion
    words: tuple[str, ...]
    # In the order of the version's terms.
    term_probabilities: NDArray[np.float32]
    embedding: NDArray[np.float32]
    unfamiliar: bool
    # For a mosaic, each term's best tile. Empty for a camera frame.
    term_boxes: NDArray[np.float32]
    # The view that the caption is of, and where in it the model looked for each word.
    caption_box: NDArray[np.float32]
    attention: NDArray[np.float32]

    @property
    def caption(self) -> str:
        return " ".join(self.words)


def describe(version: ModelVersion, outputs: Outputs, boxes: NDArray[np.float32]) -> Description:
    """A mosaic's terms each take their best tile. Its caption is of the tile that shows most."""
    familiar = outputs.familiarity >= FAMILIAR_FROM
    # The blank corners of a mosaic say nothing about it.
    tiles = np.flatnonzero(familiar) if familiar.any() else np.arange(len(boxes))
    by_tile = outputs.term_probabilities[tiles]
    probabilities = by_tile.max(axis=0)
    telling = tiles[(by_tile @ probabilities).argmax()]
    embedding = outputs.embedding[tiles].sum(axis=0)
    spoken = outputs.token_ids[telling] != END
    return Description(
        version=version,
        words=tuple(version.words[token] for token in outputs.token_ids[telling][spoken]),
        term_probabilities=probabilities,
        embedding=embedding / np.linalg.norm(embedding),
        unfamiliar=not familiar.any(),
        term_boxes=boxes[tiles[by_tile.argmax(axis=0)]] if len(boxes) > 1 else boxes[:0],
        caption_box=boxes[telling],
        attention=outputs.attention[telling][spoken],
    )
