"""Find the image products among a user's files, folders, archives and URLs."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from scoti.errors import BadInput
from scoti.images.formats import (
    LABEL_SUFFIXES,
    PICTURE_SUFFIXES,
    PLANETARY_SUFFIXES,
    Format,
    is_archive_name,
    sniff,
)
from scoti.images.pairing import Folder, fold, unreadable
from scoti.images.products import Product, Skipped

Found = Iterator[Product | Skipped]

_DATA_FOLDER_MARK = "scoti.db"
_DATA_FOLDER_PARTS = ("store", "index", "cache", "demo", "drawn-scenes", "rover")
_NO_IMAGE = "it is not an image. Give JPEG, PNG, TIFF, WebP, PDS3, PDS4 or VICAR files."
_NO_FILE = "it is not an ordinary file, or is a link to nothing. Restore it, or remove the link."


def find_products(
    sources: Sequence[str | os.PathLike[str]], *, unpack_to: Path, exclude: Sequence[str] = ()
) -> Found:
    """Each product once, in the order of the sources and then of names.

    Archives and downloads are put under `unpack_to`. A pattern in `exclude` matches, in any case,
    a name or the end of a path. This reads paths and fetches URLs, so a source must never be
    a remote caller's text.
    """
    # A wildcard stays within one name, but an excluded folder takes all that is below it.
    patterns = [PurePath(fold(pattern).removeprefix("**/")) for pattern in exclude]
    search = _Search(unpack_to.absolute(), [str(pattern) for pattern in patterns if pattern.parts])
    for source in sources:
        yield from search.source(os.fspath(source))


@dataclass
class _Search:
    unpack_to: Path
    exclude: list[str]
    _walked: set[str] = field(default_factory=set)
    _named: set[str] = field(default_factory=set)
    _listings: dict[Path, Folder] = field(default_factory=dict)

    def source(self, source: str) -> Found:
        try:
            if source.lower().startswith(("http://", "https://")):
                from scoti.images.download import download

                yield from self._file(download(source, self.unpack_to), source)
            elif (path := Path(source).expanduser().absolute()).is_dir():
                yield from self._tree(path, PurePath(source), in_archive=False)
            elif path.is_file():
                yield from self._file(path, source)
            elif os.path.lexists(path):
                yield Skipped(source, _NO_FILE)
            else:
                yield Skipped(source, "there is no such file or folder. Check the path.")
        except (BadInput, OSError) as error:
            yield _skipped(source, error)

    def _file(self, path: Path, shown: str) -> Found:
        if self._is_excluded(path):
            return
        if path.parent not in self._listings:
            self._listings[path.parent] = Folder(_entries(path.parent, keep=path.name)[0])
        product = self._listings[path.parent].product(path)
        if product is None:
            if not is_archive_name(path.name) and sniff(path) not in {Format.ZIP, Format.TAR}:
                raise BadInput(_NO_IMAGE)
            yield from self._archive(path, shown)
        elif not self._is_excluded(product.data):
            folder = os.path.realpath(path.parent)
            place = f"{folder}/{product.data.name}"
            if place not in self._named and folder not in self._walked:
                self._named.add(place)
                yield product

    def _tree(self, root: Path, shown_root: PurePath, *, in_archive: bool) -> Found:
        pending = [root]
        while pending:
            folder = pending.pop()
            shown = shown_root / folder.relative_to(root)
            # Links may loop, or lead to one folder twice.
            if (real := os.path.realpath(folder)) in self._walked:
                continue
            self._walked.add(real)
            try:
                files, folders, others = _entries(folder)
            except OSError as error:
                yield _skipped(str(shown), error)
                continue
            listing = Folder(files)
            for path in files:
                if not self._is_excluded(path) and f"{real}/{path.name}" not in self._named:
                    yield from self._entry(path, listing, shown, in_archive)
            for path in others:
                is_image = path.suffix.lower() in PICTURE_SUFFIXES | PLANETARY_SUFFIXES
                if is_image and not self._is_excluded(path):
                    yield Skipped(str(shown / path.name), _NO_FILE)
            # Adding SCOTI's own previews would add every image a second time.
            own = _DATA_FOLDER_PARTS if (folder / _DATA_FOLDER_MARK).is_file() else ()
            pending += [
                path
                for path in reversed(folders)
                if path.name not in own
                and path != self.unpack_to
                and not self._is_excluded(path)
                # A link up the tree would bring in the neighbours of what was asked for.
                and not Path(real).is_relative_to(os.path.realpath(path))
            ]

    def _entry(self, path: Path, listing: Folder, folder: PurePath, in_archive: bool) -> Found:
        try:
            if is_archive_name(path.name):
                if in_archive:
                    raise BadInput("it is an archive inside an archive. Unpack the outer one.")
                yield from self._archive(path, str(folder / path.name))
            # A label's product is reported once, when its data file's turn comes.
            elif (product := listing.product(path)) and path.suffix.lower() not in LABEL_SUFFIXES:
                yield product
        except (BadInput, OSError) as error:
            yield _skipped(str(folder / path.name), error)

    def _archive(self, path: Path, shown: str) -> Found:
        from scoti.images.unpacking import unpack

        if (real := os.path.realpath(path)) in self._named:
            return
        self._named.add(real)
        folder, faults = unpack(path, self.unpack_to)
        for fault in faults:
            if not self._is_excluded(PurePath(fault.name)):
                yield Skipped(f"{shown}/{fault.name}" if fault.name else shown, fault.cause)
        yield from self._tree(
            folder, PurePath(path.name if "://" in shown else shown), in_archive=True
        )

    def _is_excluded(self, path: PurePath) -> bool:
        if not self.exclude:
            return False
        folded = PurePath(fold(path.as_posix()))
        return any(folded.match(pattern) for pattern in self.exclude)


def _entries(folder: Path, keep: str = "") -> tuple[list[Path], list[Path], list[Path]]:
    """Files, folders and the rest, by name. Hidden ones, such as macOS's, are left out."""
    groups: tuple[list[Path], list[Path], list[Path]] = ([], [], [])
    with os.scandir(folder) as listing:
        for entry in sorted(listing, key=lambda entry: entry.name):
            if entry.name == keep or not entry.name.startswith((".", "__MACOSX")):
                try:
                    group = 0 if entry.is_file() else 1 if entry.is_dir() else 2
                except OSError:
                    group = 2
                groups[group].append(folder / entry.name)
    return groups


def _skipped(name: str, error: BadInput | OSError) -> Skipped:
    return Skipped(name, str(unreadable(error) if isinstance(error, OSError) else error))
