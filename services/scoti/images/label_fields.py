"""Turn what a label says, in any standard's spelling, into metadata."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from scoti.errors import BadInput
from scoti.images.file_names import metadata_from_name
from scoti.images.metadata import (
    INSIGHT,
    MARS_2020,
    MER,
    MSL,
    OPPORTUNITY,
    PATHFINDER,
    SPIRIT,
    Metadata,
    printable,
)

# Gives a label's value for a PDS3 keyword, or None.
Fields = Callable[[str], object]

_MISSING = {"", "UNK", "UNKNOWN", "N/A", "NULL", "NONE", "NOT APPLICABLE", "1E+30", "-1E+30"}
_MISSIONS = {
    MSL: r"SCIENCE LABORATORY|CURIOSITY|^MSL$",
    MARS_2020: r"MARS ?2020|PERSEVERANCE|^M20(20)?$",
    MER: r"EXPLORATION ROVER|^(SPIRIT|OPPORTUNITY|MER ?[12AB]?)$",
    INSIGHT: r"INSIGHT|^NSYT$",
    PATHFINDER: r"PATHFINDER|^MPF[LR]?$",
}
_MER_ROVERS = {
    OPPORTUNITY: r"OPPORTUNITY|(ROVER|^MER) ?[1B]$",
    SPIRIT: r"SPIRIT|(ROVER|^MER) ?[2A]$",
}
# PDS4 labels spell instruments out.
_CAMERAS = {
    "MAST": r"MAST CAMERA|MASTCAM(?! ?Z)",
    "MCZ": r"MASTCAM ?Z",
    "MAHLI": r"HAND LENS",
    "MARDI": r"MARS DESCENT IMAGER",
    "NAV": r"NAVIGATION CAMERA",
    "PANCAM": r"PANORAMIC CAMERA",
    "MI": r"MICROSCOPIC IMAGER",
    "ICC": r"CONTEXT CAMERA",
    "IDC": r"DEPLOYMENT CAMERA",
    "IMP": r"IMAGER FOR MARS PATHFINDER",
}
_SUITES = r"(ENGINEERING|HAZARD AVOIDANCE) CAMERA"


def describe(file_name: str, fields: Fields | None) -> Metadata:
    """The label outranks the file name, which fills the gaps."""
    named = metadata_from_name(file_name)
    if fields is None:
        return named
    product_id = _text(fields, "PRODUCT_ID")
    if (identified := metadata_from_name(f"{product_id}.")).mission:
        named, product_id = identified, identified.product_id
    sol = _text(fields, "PLANET_DAY_NUMBER")
    image_type = _text(fields, "IMAGE_TYPE").upper()
    return Metadata(
        mission=_mission(fields, named.mission),
        camera=_camera(_text(fields, "INSTRUMENT_ID", "INSTRUMENT_NAME"), named.camera),
        sol=int(sol) if re.fullmatch(r"[-+]?[0-9]{1,6}", sol) else named.sol,
        time=_time(_text(fields, "START_TIME", "IMAGE_TIME")) or named.time,
        product_id=product_id or named.product_id,
        is_thumbnail=image_type == "THUMBNAIL" if image_type else named.is_thumbnail,
        frame_id=named.frame_id,
    )


def is_called_a_mosaic(file_name: str, fields: Fields | None) -> bool:
    """By its size alone, a small mosaic cannot be told from a camera frame."""
    if fields and _text(fields, "MAP_PROJECTION_TYPE"):
        return True
    return (
        re.search(r"(?<!bayer.)mosaic|panorama|(?<![a-z])pano(?![a-z])", file_name.lower())
        is not None
    )


def check_is_picture(fields: Fields) -> None:
    """Volumes keep maps of range, slope and the like beside the pictures, in the same format."""
    kind = _text(fields, "DERIVED_IMAGE_TYPE").upper()
    if kind.endswith(("_MAP", "MASK")):
        raise BadInput(
            f"it holds derived values ({kind}), and is not a camera's picture. "
            "Add the image that it was made from, and leave this out with --exclude."
        )


def _mission(fields: Fields, named: str) -> str:
    hosts = ("INSTRUMENT_HOST_NAME", "INSTRUMENT_HOST_ID")
    labelled = _text(fields, "MISSION_NAME", *hosts)
    mission = _short_name(labelled, _MISSIONS) or labelled or named
    if mission != MER:
        return mission
    rovers = (_short_name(_text(fields, host), _MER_ROVERS) for host in hosts)
    return next(filter(None, rovers), named if named in _MER_ROVERS else MER)


def _text(fields: Fields, *keywords: str) -> str:
    for keyword in keywords:
        value = fields(keyword)
        if isinstance(value, tuple | list | set):
            value = min(map(str, value), default=None)
        text = printable(str(value)).strip("\"' ")
        if text.upper() not in _MISSING:
            return text
    return ""


def _short_name(name: str, spellings: dict[str, str]) -> str:
    words = re.sub(r"[_-]", " ", name.upper())
    return next((short for short, pattern in spellings.items() if re.search(pattern, words)), "")


def _camera(labelled: str, named: str) -> str:
    labelled = labelled.upper()
    if not labelled or (named and re.search(_SUITES, labelled)):
        return named
    if " " not in labelled and "-" not in labelled:
        return labelled
    family = _short_name(labelled, _CAMERAS)
    if not family:
        return labelled
    eye = "".join(f"_{side}" for side in ("LEFT", "RIGHT") if side in labelled)
    # Where the two agree, the file name is the more exact: it gives the eye and the computer.
    return named if named.startswith(family) and eye in named else family + eye


def _time(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        # PDS3 also allows the day of the year in place of month and day.
        if ordinal := re.match(r"\d{4}-\d{3}(?!\d)", text):
            text = f"{datetime.strptime(ordinal[0], '%Y-%j'):%Y-%m-%d}{text[8:]}"
        time = datetime.fromisoformat(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None
