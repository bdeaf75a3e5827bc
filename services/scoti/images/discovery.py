"""Find the image products among a user's files, folders, archives and URLs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from scoti.images.products import Product, Skipped


def find_products(
    sources: Sequence[str], *, unpack_to: Path, exclude: Sequence[str] = ()
) -> Iterator[Product | Skipped]:
    for source in sources:
        path = Path(source).absolute()
        if not path.exists():
            yield Skipped(source, "there is no such file or folder. Check the path.")
        for file in [path] if path.is_file() else sorted(path.rglob("*")):
            if file.suffix.lower() in {".jpg", ".jpeg", ".png"}:
                yield Product(file)
