"""What is known of an image besides its pixels."""

from dataclasses import dataclass
from datetime import datetime

MSL = "MSL"
MARS_2020 = "Mars 2020"
MER = "MER"
SPIRIT = "MER Spirit"
OPPORTUNITY = "MER Opportunity"
INSIGHT = "InSight"
PATHFINDER = "Pathfinder"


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


def printable(text: str) -> str:
    """Make one short line of text that came from a label or a file name."""
    return "".join(c if c.isprintable() else "\ufffd" for c in " ".join(text.split())[:200])
