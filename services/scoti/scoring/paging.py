"""Page sizes and tokens. A token holds the rank of the last image of the page before."""

import struct

from scoti.errors import BadInput

MAX_PAGE_SIZE = 1000
_DEFAULT_PAGE_SIZE = 20
_CURSOR = struct.Struct("<?fQ?Q")

Cursor = tuple[bool, float, int, bool, int]


def read_page(size: int, token: str, *, fold: bool) -> tuple[Cursor | None, int, bool]:
    if size < 0:
        raise BadInput(f"The page size is {size}. Ask for 1 to {MAX_PAGE_SIZE:,} images.")
    try:
        after = _CURSOR.unpack(bytes.fromhex(token)) if token else None
    except (ValueError, struct.error):
        message = "The page token is not one that a search gave. Start from the first page."
        raise BadInput(message) from None
    return after, min(size or _DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE), fold


def token_after(last: Cursor | None) -> str:
    return _CURSOR.pack(*last).hex() if last else ""
