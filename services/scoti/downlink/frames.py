"""What the planner knows of an image."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scoti import _scorer

NO_SIGNATURE = bytes(_scorer.SIGNATURE_BYTES)
NO_SPECKLE = bytes(64)


class Flaw(StrEnum):
    NONE = ""
    BLANK = "blank"
    NOISE = "noise"
    # These two may still match a task.
    ARTIFACT = "an image artifact"
    PARTLY_MISSING = "partly missing"
    UNREADABLE = "unreadable"


class Frame(NamedTuple):
    name: str
    bits: int
    caption: str = ""
    # Little-endian float32, one for each term.
    probabilities: bytes = b""
    signature: bytes = NO_SIGNATURE
    speckle: bytes = NO_SPECKLE
    flaw: Flaw = Flaw.NONE
    must_send: bool = False
    mission: str = ""
    camera: str = ""
    sol: int | None = None
    is_thumbnail: bool = False
    # Equal for a thumbnail product and its full frame.
    frame_id: str = ""


def pack(probabilities: ArrayLike) -> bytes:
    return np.asarray(probabilities, "<f4").tobytes()


def unpack(packed: Sequence[bytes], columns: int) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(packed), "<f4").reshape(len(packed), columns)


def signatures_of(embeddings: ArrayLike) -> list[bytes]:
    """128 bytes for each row, from which the angle between two rows can be told."""
    signed = _scorer.sign_embeddings(np.ascontiguousarray(embeddings, np.float32)).tobytes()
    size = _scorer.SIGNATURE_BYTES
    return [signed[start : start + size] for start in range(0, len(signed), size)]
