"""What a search through a user's files turns up."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Product:
    """One image: the file that holds its pixels, and its detached label if it has one."""

    data: Path
    label: Path | None = None


@dataclass(frozen=True)
class Skipped:
    """Something that should have been an image, with the cause and the way out."""

    name: str
    cause: str
