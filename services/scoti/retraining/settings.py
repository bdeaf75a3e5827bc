"""When rounds start, and how much they read."""

import math
from fractions import Fraction

from pydantic import Field

from scoti.settings import ScotiSettings


class RetrainingSettings(ScotiSettings):
    retrain_automatically: bool = True
    retrain_floor: int = Field(default=50, ge=1)
    retrain_delta: float = Field(default=0.5, ge=0, le=1000)
    # Each image of a round takes about 0.4 MB in the cache of encoder features.
    retrain_most_captions: int = Field(default=20_000, ge=1)
    retrain_rehearsal_images: int = Field(default=1000, ge=0)

    def next_round_at(self, last_tried: int) -> int:
        """The δ rule: the accepted captions at which a round is due, given those at the last."""
        # In floating point, 50 * 1.1 is a little over 55.
        grown = math.ceil(last_tried * (1 + Fraction(str(self.retrain_delta))))
        return max(self.retrain_floor, grown, last_tried + 1)
