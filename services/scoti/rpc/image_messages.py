"""Pictures' views and metadata, and model output, to and from their messages."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from scoti.errors import BadInput
from scoti.images.metadata import Metadata
from scoti.images.views import VIEW_SIDE, Views
from scoti.v1.image_pb2 import Box, ImageMetadata, ImageViews, ModelOutput, TermProbability

_VIEW_BYTES = VIEW_SIDE * VIEW_SIDE * 3
_BOX_BYTES = 4 * 4


def metadata_message(metadata: Metadata) -> ImageMetadata:
    return ImageMetadata(**asdict(metadata))


def views_message(views: Views) -> ImageViews:
    return ImageViews(pixels=views.pixels.tobytes(), boxes=views.boxes.astype("<f4").tobytes())


def views_from(message: ImageViews) -> Views:
    pixels, boxes = message.pixels, message.boxes
    count, rest = divmod(len(pixels), _VIEW_BYTES)
    if rest or not count or len(boxes) != count * _BOX_BYTES:
        raise BadInput(f"Each view needs {_VIEW_BYTES} bytes of pixels and {_BOX_BYTES} of box.")
    return Views(
        np.frombuffer(pixels, np.uint8).reshape(count, VIEW_SIDE, VIEW_SIDE, 3),
        np.frombuffer(boxes, "<f4").reshape(count, 4),
    )


def floats(halves: bytes) -> NDArray[np.float32]:
    """One of ModelOutput's arrays."""
    return np.frombuffer(halves, "<f2").astype(np.float32)


def term_probabilities(output: ModelOutput, terms: Sequence[str]) -> list[TermProbability]:
    """The model's own probabilities, likeliest first."""
    boxes = floats(output.term_boxes).reshape(-1, 4).tolist()
    tiles = [
        Box(left=left, top=top, right=right, bottom=bottom) for left, top, right, bottom in boxes
    ]
    named = [
        TermProbability(term=term, probability=probability, tile=tiles[at] if tiles else None)
        for at, (term, probability) in enumerate(
            zip(terms, floats(output.term_probabilities).tolist(), strict=True)
        )
    ]
    return sorted(named, key=lambda named: -named.probability)
