"""Page sizes and tokens. A token holds the rank of the last image of the page before."""

import math
import struct

from scoti.errors import BadInput

MAX_PAGE_SIZE = 1000
_DEFAULT_PAGE_SIZE = 20
_CURSOR = struct.Struct("<?fQ?Q")
_BAD_TOKEN = "The page token is not one that a search gave. Start from the first page."

Cursor = tuple[bool, float, int, bool, int]


def read_page(size: int, token: str, *, fold: bool) -> tuple[Cursor | None, int, bool]:
    if size < 0:
        raise BadInput(f"The page size is {size}. Ask for 1 to {MAX_PAGE_SIZE:,} images.")
    try:
        after = _CURSOR.unpack(bytes.fromhex(token)) if token else None
    except (ValueError, struct.error):
        raise BadInput(_BAD_TOKEN) from None
    # No image ranks below such a score, and a search would read them all to find that out.
    if after and math.isnan(after[1]):
        raise BadInput(_BAD_TOKEN)
    return after, min(size or _DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE), fold


def token_after(last: Cursor | None) -> str:
    return _CURSOR.pack(*last).hex() if last else ""
