"""Unpack a zip or tar archive. Only plain files are written, and only inside one new folder."""

import shutil
import stat
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from scoti.errors import BadInput
from scoti.images import limits
from scoti.images.formats import DOCUMENT_SUFFIXES, Format, sniff
from scoti.images.labels import as_damage
from scoti.images.products import Skipped


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    open: Callable[[], Any]
    fault: str = ""


_TAR_EXTENDED_HEADERS = {b"L", b"K", b"x", b"X", b"g"}
_LINK = "it is a link or a device, and is not unpacked. Add the file that it stands for."


def unpack(archive: Path, parent: Path) -> tuple[Path, list[Skipped]]:
    """The folder, and what could not be put in it. A fault with no name is the archive's own."""
    kind = sniff(archive)
    if kind not in {Format.ZIP, Format.TAR}:
        raise BadInput("it is empty, or is not a zip or tar archive. Download it again.")
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="unpacked-", dir=parent))
    allowance = _Allowance(archive, folder)
    members = _zip_members if kind is Format.ZIP else _tar_members
    faults = []
    try:
        with as_damage("the archive"):
            for member in members(archive, allowance):
                if cause := _extract(member, folder):
                    faults.append(Skipped(member.name, cause))
    except _TooLarge:
        shutil.rmtree(folder)
        raise
    except BadInput as error:
        # The files before the damage are whole.
        faults.append(Skipped("", str(error)))
    return folder, faults


class _TooLarge(BadInput):
    pass


class _Allowance:
    def __init__(self, archive: Path, folder: Path) -> None:
        expanded = limits.MAX_EXPANSION * archive.stat().st_size
        self._limit = min(limits.MAX_ARCHIVE_BYTES, max(limits.FREE_EXPANSION_BYTES, expanded))
        self._free = shutil.disk_usage(folder).free
        self._bytes = self._members = 0

    def spend(self, size: int, members: int = 1) -> None:
        self._bytes += size
        self._members += members
        if self._bytes > self._limit or self._members > limits.MAX_ARCHIVE_MEMBERS:
            raise _TooLarge(
                f"it expands past the limit of {self._limit:,} bytes or "
                f"{limits.MAX_ARCHIVE_MEMBERS:,} files. If you trust it, unpack it yourself "
                "and add the folder."
            )
        if self._bytes > self._free:
            raise _TooLarge("the disk has no room for it. Unpack it elsewhere, and add the folder.")


def _zip_members(path: Path, allowance: _Allowance) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        # zipfile gives no more bytes than a member declares, so the total is known at once.
        for entry in archive.infolist():
            allowance.spend(entry.file_size)
        for entry in archive.infolist():
            fault = ""
            if stat.S_ISLNK(entry.external_attr >> 16):
                fault = _LINK
            # zipfile expands the other methods in memory, with no bound.
            elif entry.flag_bits & 1 or entry.compress_type > zipfile.ZIP_DEFLATED:
                fault = "it is encrypted or unusually compressed. Unpack the archive yourself."
            if not entry.filename.endswith(("/", "\\")):
                yield _Member(entry.filename, entry.file_size, partial(archive.open, entry), fault)


def _tar_members(path: Path, allowance: _Allowance) -> Iterator[_Member]:
    class Header(tarfile.TarInfo):
        # tarfile's hook for subclasses. It would read a long name of any size into memory.
        def _proc_member(self, archive: tarfile.TarFile) -> Any:
            header_bytes = self.size if self.type in _TAR_EXTENDED_HEADERS else 0
            if not 0 <= header_bytes <= limits.MAX_LABEL_BYTES:
                raise ValueError("a member's header is too long")
            allowance.spend(header_bytes, members=0)
            return super()._proc_member(archive)  # type: ignore[misc]

    with tarfile.open(path, tarinfo=Header) as archive:
        for entry in archive:
            if entry.size < 0:
                raise ValueError("a member has a negative size")
            allowance.spend(entry.size)
            if not entry.isdir():
                fault = "" if entry.isreg() else _LINK
                yield _Member(entry.name, entry.size, partial(archive.extractfile, entry), fault)
        # tarfile takes a damaged or missing header for the end, which is really a zeroed block.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise ValueError("its end is missing")


def _extract(member: _Member, folder: Path) -> str:
    """Write one member, or say why not."""
    name = PurePosixPath(member.name.replace("\\", "/"))
    if name.is_absolute() or ".." in name.parts or not name.parts or name.parts[0].endswith(":"):
        return "its name leads outside the archive, so it is not unpacked. Repack it."
    if name.suffix.lower() in DOCUMENT_SUFFIXES:
        return ""
    if member.fault:
        return member.fault
    if member.size > limits.MAX_FILE_BYTES:
        return (
            f"it is past the limit of {limits.MAX_FILE_BYTES // 1024**3} GiB. Split or reduce it."
        )
    target = folder / name
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = target.open("xb")
    except OSError as error:
        return f"its name cannot be used here ({error.strerror}). Rename it, and repack it."
    try:
        with file, as_damage("the file"), member.open() as content:
            shutil.copyfileobj(content, file)
    except BadInput as error:
        target.unlink()
        return str(error)
    return ""
