"""Tell what a file is: from its name where that decides, and else from its first bytes."""

import re
from enum import Enum, auto
from pathlib import Path

PICTURE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".gif", ".bmp"})
PLANETARY_SUFFIXES = frozenset({".img", ".vic", ".vicar", ".raw"})
LABEL_SUFFIXES = frozenset({".lbl", ".xml", ".lblx"})
DOCUMENT_SUFFIXES = frozenset(
    {".txt", ".md", ".rst", ".asc", ".pdf", ".htm", ".html", ".doc", ".docx", ".log", ".md5"}
    | {".tab", ".csv", ".tsv", ".xls", ".xlsx", ".json", ".yaml", ".yml", ".cat", ".fmt"}
)
UNSUPPORTED_SUFFIXES = {
    ".jp2": "JPEG 2000",
    ".fit": "FITS",
    ".fits": "FITS",
    ".cub": "ISIS cube",
    ".qub": "PDS qube",
    ".imq": "compressed PDS",
    ".heic": "HEIC",
    ".avif": "AVIF",
    ".jxl": "JPEG XL",
    ".exr": "OpenEXR",
    ".psd": "Photoshop",
    **dict.fromkeys([".pgm", ".ppm", ".pnm"], "Netpbm"),
    # These pass for TIFFs, whose first page is only a small preview.
    **dict.fromkeys([".dng", ".nef", ".cr2", ".arw"], "Camera raw"),
}
_ARCHIVE_ENDINGS = (".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")


class Format(Enum):
    PICTURE = auto()
    PDS3 = auto()
    VICAR = auto()
    ZIP = auto()
    TAR = auto()
    WEB_PAGE = auto()
    GIT_POINTER = auto()
    UNKNOWN = auto()


_SIGNATURES = {
    Format.PICTURE: rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|RIFF....WEBP|GIF8|BM....\0\0\0\0",
    # Older volumes put a transfer header, which starts with CCSD or NJPL, before the label.
    Format.PDS3: rb"(\xef\xbb\xbf)?\s*(/\*[^\n]*\s*){0,5}((PDS|ODL)_VERSION_ID|CCSD\d|NJPL\d)",
    Format.VICAR: rb"LBLSIZE *= *\d",
    Format.ZIP: rb"PK(\x03\x04|\x05\x06)",
    Format.TAR: rb".{257}ustar|\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ",
    Format.WEB_PAGE: rb"(?i)\s*<(!doctype html|html)",
    Format.GIT_POINTER: rb"version https://git-lfs|/annex/objects/",
}


def sniff(path: Path) -> Format:
    with path.open("rb") as file:
        head = file.read(512)
    matches = (kind for kind, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    return next(matches, Format.UNKNOWN)


def is_archive_name(name: str) -> bool:
    return name.lower().endswith(_ARCHIVE_ENDINGS)
