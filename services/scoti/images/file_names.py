"""What each mission's file names say. A label outranks all of it."""

import re
from collections.abc import Callable
from pathlib import PurePath

from scoti.images.metadata import Metadata

_MSL_CLOCK_AT_SOL_0 = 397_446_500
_SECONDS_PER_SOL = 88_775.244


def _msl_science(name: re.Match[str]) -> Metadata:
    cameras = {"ML": "MAST_LEFT", "MR": "MAST_RIGHT", "MH": "MAHLI", "MD": "MARDI"}
    return Metadata(
        mission="MSL",
        camera=cameras[name["camera"]],
        sol=int(name["sol"]),
        is_thumbnail=name["type"] in "GHIOPQTU",
        frame_id=name["frame"],
    )


def _msl_engineering(name: re.Match[str]) -> Metadata:
    camera = {"N": "NAV", "F": "FHAZ", "R": "RHAZ"}[name["camera"]]
    eye = {"L": "LEFT", "R": "RIGHT"}[name["eye"]]
    return Metadata(
        mission="MSL",
        camera=f"{camera}_{eye}_{name['computer']}",
        sol=int((int(name["clock"]) - _MSL_CLOCK_AT_SOL_0) // _SECONDS_PER_SOL),
        is_thumbnail=name["size"] == "T",
        frame_id=name["frame"],
    )


_CONVENTIONS: list[tuple[str, Callable[[re.Match[str]], Metadata]]] = [
    (
        r"(?P<frame>(?P<sol>\d{4})(?P<camera>M[LRHD])\d{16})(?P<type>[A-Z])\d\w_[A-Z]{4}",
        _msl_science,
    ),
    (
        r"(?P<frame>(?P<camera>[NFR])(?P<eye>[LR])(?P<computer>[AB])_(?P<clock>\d{9}))"
        r"\w{4}(?P<size>[A-Z])\w{18}",
        _msl_engineering,
    ),
]


def metadata_from_name(file_name: str) -> Metadata:
    from dataclasses import replace

    stem = PurePath(file_name).stem
    for pattern, read in _CONVENTIONS:
        if name := re.match(pattern, stem.upper()):
            return replace(read(name), product_id=name[0])
    return Metadata(product_id=stem)
