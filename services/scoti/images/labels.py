"""Open a label of any standard. Each standard's library is imported when it is first needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from scoti.errors import BadInput
from scoti.images.formats import Format, sniff
from scoti.images.limits import MAX_LABEL_BYTES, Admit
from scoti.images.metadata import printable

if TYPE_CHECKING:
    from scoti.images.raster import Raster


class Label(Protocol):
    def field(self, keyword: str) -> object:
        """The value of a PDS3 keyword, or None."""

    def data_name(self) -> str | None:
        """The file that holds the image: empty if the label names none, None with no image."""

    def read(self, data: Path, admit: Admit) -> "Raster":
        """Read the pixels from `data`, and never from a path that the label gives."""


def open_label(path: Path) -> Label:
    """Open a detached label, or the one at the head of a data file."""
    kind = sniff(path)
    with as_damage("the label"):
        if kind is Format.VICAR:
            from scoti.images.vicar_files import VicarFile

            return VicarFile(path)
        if kind is not Format.PDS3 and path.suffix.lower() in {".xml", ".lblx"}:
            from scoti.images.pds4 import Pds4Label

            if path.stat().st_size > MAX_LABEL_BYTES:
                raise BadInput(
                    f"the label is past the limit of {MAX_LABEL_BYTES // 1024**2} MiB. "
                    "Shorten it, or convert the image to TIFF."
                )
            return Pds4Label(path)
        from scoti.images.pds3 import Pds3Label

        return Pds3Label(path)


def check_pointer(data_name: str) -> None:
    if "/" in data_name or "\\" in data_name or data_name == "..":
        raise BadInput(
            f"the label points outside its folder, to {printable(data_name)}. "
            "Put the data file beside the label, and give only its name there."
        )


@contextmanager
def as_damage(part: str) -> Iterator[None]:
    """Decoders fail on damaged files with errors of every type, so all of them mean damage."""
    try:
        yield
    except BadInput:
        raise
    except MemoryError as error:
        raise BadInput("there is too little memory to read it. Split or reduce it.") from error
    except Exception as error:
        if isinstance(error, PermissionError | FileNotFoundError):
            raise
        detail = f"no usable {error}" if isinstance(error, KeyError) else str(error)
        raise BadInput(
            f"{part} is damaged or cut short ({printable(detail)}). Download it again."
        ) from error
