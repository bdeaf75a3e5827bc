"""What each mission's file names say. Cameras are spelt as in the mission's PDS3 labels."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import PurePath

from scoti.images.metadata import (
    INSIGHT,
    MARS_2020,
    MSL,
    OPPORTUNITY,
    PATHFINDER,
    SPIRIT,
    Metadata,
    printable,
)

_CLOCK_EPOCH = datetime(2000, 1, 1, 12, tzinfo=UTC)
_SECONDS_PER_SOL = 88_775.244
_MSL_CLOCK_AT_SOL_0 = 397_446_500
# Fitted to the labels of sols 382 and 3423: the clock loses about five minutes a year.
_MSL_CLOCK_DRIFT = 9.46e-6
_MSL_SECONDS_SLOW_AT_SOL_0 = 124
# The local midnight before each landing, which starts sol 1.
_MER_CLOCK_AT_SOL_1 = {"1": 128_230_080, "2": 126_409_500}

_EYES = {"L": "_LEFT", "R": "_RIGHT"}
_MSL_CAMERAS = {
    "ML": "MAST_LEFT",
    "MR": "MAST_RIGHT",
    "MH": "MAHLI",
    "MD": "MARDI",
    "N": "NAV",
    "F": "FHAZ",
    "R": "RHAZ",
}
_MER_CAMERAS = {
    "P": "PANCAM",
    "N": "NAVCAM",
    "F": "FRONT_HAZCAM",
    "R": "REAR_HAZCAM",
    "M": "MI",
    "E": "DESCAM",
}
_MARS_2020_CAMERAS = {
    "ZL": "MCZ_LEFT",
    "ZR": "MCZ_RIGHT",
    "NL": "NAVCAM_LEFT",
    "NR": "NAVCAM_RIGHT",
    "FL": "FRONT_HAZCAM_LEFT_A",
    "FR": "FRONT_HAZCAM_RIGHT_A",
    "BL": "FRONT_HAZCAM_LEFT_B",
    "BR": "FRONT_HAZCAM_RIGHT_B",
    "RL": "REAR_HAZCAM_LEFT",
    "RR": "REAR_HAZCAM_RIGHT",
    "SI": "SHERLOC_WATSON",
    "SC": "SHERLOC_ACI",
    "LR": "SUPERCAM_RMI",
    "PC": "PIXL_MCC",
    "CC": "CACHECAM",
    "WS": "SKYCAM",
    "HN": "HELI_NAV",
    "HS": "HELI_RTE",
}


def _time(clock: float) -> datetime:
    """Spacecraft clocks drift, so the seconds would mislead."""
    return (_CLOCK_EPOCH + timedelta(seconds=clock)).replace(second=0, microsecond=0)


def _msl_science(name: re.Match[str]) -> Metadata:
    return Metadata(
        MSL,
        _MSL_CAMERAS[name["camera"]],
        sol=int(name["sol"]),
        is_thumbnail=name["type"] in "GHIOPQTU",
        frame_id=name["frame"],
    )


def _msl_engineering(name: re.Match[str]) -> Metadata:
    camera = "CHEMCAM_RMI"
    if name["camera"]:
        camera = f"{_MSL_CAMERAS[name['camera']]}{_EYES[name['eye']]}_{name['computer']}"
    elapsed = int(name["clock"]) - _MSL_CLOCK_AT_SOL_0
    return Metadata(
        MSL,
        camera,
        sol=int(elapsed // _SECONDS_PER_SOL),
        time=_time(int(name["clock"]) + _MSL_SECONDS_SLOW_AT_SOL_0 + _MSL_CLOCK_DRIFT * elapsed),
        is_thumbnail=name["size"] == "T",
        frame_id=name["frame"],
    )


def _mars_2020(name: re.Match[str]) -> Metadata:
    return Metadata(
        MARS_2020,
        _MARS_2020_CAMERAS.get(name["camera"], name["camera"]),
        sol=int(name["sol"]),
        time=_time(int(name["clock"])),
        is_thumbnail=name["size"] == "T",
        frame_id=f"{name['camera']}_{name['clock']}_{name['milliseconds']}",
    )


def _mer(name: re.Match[str]) -> Metadata:
    elapsed = int(name["clock"]) - _MER_CLOCK_AT_SOL_1[name["rover"]]
    return Metadata(
        OPPORTUNITY if name["rover"] == "1" else SPIRIT,
        _MER_CAMERAS[name["camera"]] + _EYES.get(name["eye"], ""),
        sol=1 + int(elapsed // _SECONDS_PER_SOL),
        time=_time(int(name["clock"])),
        # Most derived thumbnails end in T.
        is_thumbnail=name["type"] in {"ETH", "ITH", "THN"} or name["type"].endswith("T"),
        frame_id=name["frame"] + name["eye"],
    )


def _insight(name: re.Match[str]) -> Metadata:
    # Before landing, the same field holds a date.
    on_mars = name["phase"] == "_"
    return Metadata(
        INSIGHT,
        f"I{name['camera']}C",
        sol=int(name["sol"]) if on_mars else None,
        time=_time(int(name["clock"])),
        is_thumbnail=name["size"] == "T",
        frame_id=f"I{name['camera']}C_{name['clock']}",
    )


def _pathfinder(name: re.Match[str]) -> Metadata:
    return Metadata(PATHFINDER, "IMP")


_MSL_SCIENCE = (
    r"(?P<frame>(?P<sol>\d{4})(?P<camera>M[LRHD])(\d{16}|\d{10}))"
    r"(?P<type>[A-Z])\d[A-Z0-9]?(_[A-Z]{4})?"
)
_CONVENTIONS: dict[str, Callable[[re.Match[str]], Metadata]] = {
    _MSL_SCIENCE: _msl_science,
    r"(?P<frame>((?P<camera>[NFR])(?P<eye>[LR])(?P<computer>[AB])|CR\w)_(?P<clock>\d{9}))"
    r"\w{4}(?P<size>[A-Z])\w{16}[A-Z_][A-Z0-9_]?": _msl_engineering,
    r"(?P<camera>[A-Z]{2})\w\w(?P<sol>\d{4})\w(?P<clock>\d{10})_(?P<milliseconds>\d{3})"
    r"\w{4}(?P<size>[NT])\w{24}([A-Z0-9]{2})?": _mars_2020,
    r"(?P<frame>(?P<rover>[12])(?P<camera>[PNFRME])(?P<clock>\d{9}))(?P<type>[A-Z]{3})"
    r"[\w#]{4}[A-Z]\d{4}(?P<eye>[A-Z])\w{3}": _mer,
    r"(?P<camera>[CD])\w{3}[A-Z](?P<sol>\d{4})(?P<phase>\w)(?P<clock>\d{9})"
    r"\w{4}(?P<size>[A-Z])\w{11}": _insight,
    r"I\d{6,7}[LRS]\b": _pathfinder,
}


def metadata_from_name(file_name: str) -> Metadata:
    """What surrounds the product id, such as `Mars_Perseverance_` or `-fh`, is ignored."""
    stem = PurePath(file_name).stem
    for pattern, read in _CONVENTIONS.items():
        if name := re.search(f"(?<![A-Z0-9]){pattern}", stem.upper(), re.ASCII):
            return replace(read(name), product_id=name[0])
    return Metadata(product_id=printable(stem))


def is_encoded_camera_product(file_name: str) -> bool:
    """Mastcam, MAHLI and MARDI data as the camera compressed it."""
    return re.fullmatch(_MSL_SCIENCE + r"\.DAT", file_name.upper()) is not None
