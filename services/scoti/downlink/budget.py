"""Amounts of data, as people write them."""

import re
from decimal import Decimal

from scoti.errors import BadInput

MAX_BITS = 10**18

_AMOUNT = re.compile(
    r"(?P<number>(?:[1-9]\d{0,2}(?:,\d{3})+|\d+(?:_\d+)*)(?:\.\d*)?(?:e\+?\d\d?)?|\.\d+)\s*"
    r"(?:(?P<prefix>kilo|mega|giga|tera|[kmgt])(?P<binary>i)?\s*)?(?P<unit>bits?|bytes?|b)?",
    re.IGNORECASE | re.ASCII,
)


def parse_bits(text: str) -> int:
    """Reads "500Mbit", "60 MB" or "1.5 GiB". As in networking, b is a bit and B a byte."""
    amount = _AMOUNT.fullmatch(" ".join(text.split())[:80])
    if not amount:
        raise BadInput(f"{text[:80]!r} is not a budget. Write it like 500Mbit, 60 MB or 1.5 GiB.")
    number, prefix, unit = amount["number"], amount["prefix"] or "", amount["unit"]
    # Whoever types "60mb" in lower case may mean either, and they are eight times apart.
    if not unit or (unit == "b" and prefix.islower() and prefix != "k"):
        shown = f"{number} {prefix[:1].upper()}{amount['binary'] or ''}"
        raise BadInput(
            f"The budget {text!r} is ambiguous: it could be bits or bytes. "
            f"Write {shown}bit or {shown}B."
        )
    power = "kmgt".index(prefix[0].lower()) + 1 if prefix else 0
    in_bytes = unit == "B" or unit.lower().startswith("byte")
    scale = (1024 if amount["binary"] else 1000) ** power * (8 if in_bytes else 1)
    return checked_bits(int(Decimal(number.replace(",", "")) * scale))


def checked_bits(bits: int) -> int:
    if not 0 < bits <= MAX_BITS:
        raise BadInput(f"A budget of {bits:,} bits cannot be used. Give from 1 bit to 10^18.")
    return bits


def format_bits(bits: int) -> str:
    for scale, unit in ((10**12, "Tbit"), (10**9, "Gbit"), (10**6, "Mbit"), (10**3, "kbit")):
        if bits >= scale:
            return f"{bits / scale:.4g} {unit}"
    return f"{bits} bit"
