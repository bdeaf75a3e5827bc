"""An image is its content."""

import hashlib
from pathlib import Path


def image_id(data_file: Path) -> str:
    """The first 128 bits of the file's SHA-256."""
    with data_file.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
