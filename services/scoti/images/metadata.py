"""What is known of an image besides its pixels."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Metadata:
    """Empty text and None mean unknown. `time` is in UTC."""

    mission: str = ""
    camera: str = ""
    sol: int | None = None
    time: datetime | None = None
    product_id: str = ""
    is_thumbnail: bool = False
    # Equal for a thumbnail product and its full frame.
    frame_id: str = ""
