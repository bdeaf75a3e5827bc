"""Match the labels in one folder with their data files.

A label's pointer is only ever looked up among the folder's own entries, so it cannot lead outside.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePath

from scoti.errors import BadInput
from scoti.images.file_names import is_encoded_camera_product
from scoti.images.formats import (
    DOCUMENT_SUFFIXES,
    LABEL_SUFFIXES,
    PICTURE_SUFFIXES,
    PLANETARY_SUFFIXES,
    UNSUPPORTED_SUFFIXES,
    Format,
    sniff,
)
from scoti.images.labels import as_damage, check_pointer, open_label
from scoti.images.limits import MAX_LABEL_BYTES
from scoti.images.metadata import printable
from scoti.images.products import Product

_IMAGE_SUFFIXES = PICTURE_SUFFIXES | PLANETARY_SUFFIXES
_MENTIONS_AN_IMAGE = re.compile(rb"\^image\b|<(\w+:)?(array_[23]d|encoded_image)")


def fold(name: str) -> str:
    """Labels and file systems disagree on case, and on how accents are stored."""
    return unicodedata.normalize("NFC", name).casefold()


def were_renamed(label_name: str, data_name: str, pointer: str) -> bool:
    """A label and a data file that were given one new name still belong together."""
    same_kind = PurePath(fold(pointer)).suffix == PurePath(fold(data_name)).suffix
    return same_kind and fold(PurePath(label_name).stem) in _stems(data_name)


def refusal(name: str, neighbours: Iterable[str] = ()) -> str:
    """Why a file of this name holds an image that cannot be read, or empty if it may be."""
    path = PurePath(name)
    if is_encoded_camera_product(name):
        product = path.stem.partition("_")[0]
        decoded = (n for n in neighbours if re.fullmatch(f"(?i){product}_.*[.]IMG", n))
        use = next(decoded, f"{product}_DRCL.IMG")
        return f"it is an encoded camera product. Use the decoded image, {use}."
    if kind := UNSUPPORTED_SUFFIXES.get(path.suffix.lower()):
        return f"{kind} files are not supported. Convert it to TIFF or PNG."
    inner = PurePath(path.stem).suffix.lower()
    if path.suffix.lower() in {".gz", ".bz2", ".xz", ".z"} and inner in _IMAGE_SUFFIXES:
        return "it is compressed. Decompress it first."
    return ""


def _stems(data_name: str) -> tuple[str, str]:
    """X.IMG is labelled by X.LBL or by X.IMG.LBL."""
    return fold(PurePath(data_name).stem), fold(data_name)


def _is_label(path: Path) -> bool:
    return path.suffix.lower() in LABEL_SUFFIXES


class Folder:
    def __init__(self, files: Iterable[Path]) -> None:
        self._files = {path.name: path for path in files}
        self._labels: dict[str, list[Path]] = defaultdict(list)
        for path in filter(_is_label, self._files.values()):
            self._labels[fold(path.stem)].append(path)
        self._targets: dict[Path, Path | BadInput | None] = {}

    def product(self, path: Path) -> Product | None:
        """The product that a file is a part of, or None if it is no image. Raises BadInput."""
        if _is_label(path):
            target = self._target(path)
            if isinstance(target, BadInput):
                raise target
            return None if target is None else Product(target, self._label_of(target) or path)
        suffix = path.suffix.lower()
        if suffix in DOCUMENT_SUFFIXES:
            return None
        if cause := refusal(path.name, self._files):
            raise BadInput(cause)
        label = self._label_of(path)
        if label or suffix in _IMAGE_SUFFIXES or self._holds_an_image(path):
            return Product(path, label)
        return None

    @staticmethod
    def _holds_an_image(path: Path) -> bool:
        kind = sniff(path)
        if kind in {Format.PDS3, Format.VICAR}:
            return open_label(path).data_name() == ""
        return kind is Format.PICTURE

    def _label_of(self, data: Path) -> Path | None:
        if not self._labels:
            return None
        for stem in _stems(data.name):
            for label in self._labels.get(stem, []):
                if self._target(label) == data:
                    return label
        if data.suffix.lower() in PICTURE_SUFFIXES or sniff(data) in {Format.PDS3, Format.VICAR}:
            return None
        return self._labels_by_target.get(data)

    @cached_property
    def _labels_by_target(self) -> dict[Path, Path]:
        pairs = [(self._target(label), label) for group in self._labels.values() for label in group]
        return {data: label for data, label in reversed(pairs) if isinstance(data, Path)}

    @cached_property
    def _by_name(self) -> dict[str, Path]:
        return {fold(name): path for name, path in self._files.items()}

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        groups = defaultdict(list)
        for path in self._files.values():
            if path.suffix.lower() in PLANETARY_SUFFIXES:
                for stem in _stems(path.name):
                    groups[stem].append(path)
        return groups

    def _target(self, label: Path) -> Path | BadInput | None:
        if label not in self._targets:
            try:
                self._targets[label] = self._follow(label)
            except BadInput as error:
                self._targets[label] = error
            except OSError as error:
                self._targets[label] = unreadable(error)
        return self._targets[label]

    def _follow(self, label: Path) -> Path | None:
        with label.open("rb") as file:
            text = file.read(MAX_LABEL_BYTES).lower()
        twins = self._by_stem.get(fold(label.stem), [])
        if not _MENTIONS_AN_IMAGE.search(text):
            return None
        # Nearly every label names the file of its own stem, and this spares parsing it.
        if len(twins) == 1 and re.search(_quoted(twins[0].name), text):
            return twins[0]
        parsed = open_label(label)
        with as_damage("the label"):
            name = parsed.data_name()
        if name is None:
            return None
        check_pointer(name)
        if data := self._files.get(name) or self._by_name.get(fold(name)):
            return data
        # A label that names no file is a copy of an attached one.
        if len(twins) == 1 and (not name or were_renamed(label.name, twins[0].name, name)):
            return twins[0]
        if not name:
            raise BadInput("the label names no data file. Put the product's .IMG file beside it.")
        raise BadInput(
            f"the label points to {printable(name)}, which is not beside it. "
            "Download that file too."
        )


def _quoted(name: str) -> bytes:
    pointer = rb'(\^image\s*=\s*\(?\s*"|file_name>)'
    return pointer + re.escape(name.lower().encode(errors="replace")) + rb'["<]'


def unreadable(error: OSError) -> BadInput:
    return BadInput(
        f"it cannot be read ({error.strerror}). Check that it is still there, "
        "and that you may read it."
    )
