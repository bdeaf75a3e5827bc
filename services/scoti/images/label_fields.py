"""Turn what a label says, in any standard's spelling, into metadata."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from scoti.images.file_names import metadata_from_name
from scoti.images.metadata import INSIGHT, MARS_2020, MER, MSL, PATHFINDER, Metadata, printable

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
    mission = _text(fields, "MISSION_NAME", "INSTRUMENT_HOST_NAME", "INSTRUMENT_HOST_ID")
    sol = _text(fields, "PLANET_DAY_NUMBER")
    image_type = _text(fields, "IMAGE_TYPE").upper()
    return Metadata(
        mission=_short_name(mission, _MISSIONS) or mission or named.mission,
        camera=_camera(_text(fields, "INSTRUMENT_ID", "INSTRUMENT_NAME"), named.camera),
        sol=int(sol) if re.fullmatch(r"[-+]?[0-9]{1,6}", sol) else named.sol,
        time=_time(_text(fields, "START_TIME", "IMAGE_TIME")) or named.time,
        product_id=product_id or named.product_id,
        is_thumbnail=image_type == "THUMBNAIL" if image_type else named.is_thumbnail,
        frame_id=named.frame_id,
    )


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
