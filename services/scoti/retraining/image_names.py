"""Finds the image that a row of captions or judgments means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from scoti.errors import BadInput
from scoti.images.products import Product


class ImageNames:
    """A row may give a file name with or without its suffix, or a path from any machine."""

    def __init__(self, products: Iterable[Product]) -> None:
        self._named: dict[str, list[Product]] = defaultdict(list)
        for product in products:
            paths = filter(None, (product.data, product.label))
            for name in {_parts(name)[0] for path in paths for name in (path.name, path.stem)}:
                self._named[name].append(product)

    def find(self, reference: str) -> Product | None:
        parts = _parts(reference)
        found = self._named.get(parts[0], [])
        for depth in range(2, len(parts) + 1):
            if len(found) > 1:
                found = [p for p in found if _parts(str(p.data))[1:depth] == parts[1:depth]]
        if len(found) > 1:
            raise BadInput(
                f"{reference} could be {found[0].data} or {found[1].data}. "
                "Name it with its folder and suffix."
            )
        return found[0] if found else None


def _parts(path: str) -> list[str]:
    """The file's name, then its folders from the innermost."""
    return re.split(r"[/\\]", unicodedata.normalize("NFC", path).casefold())[::-1]
