"""The form in which captions and other short texts that people type are kept."""

import re
import unicodedata

from scoti.errors import BadInput

MAX_CAPTION_CHARACTERS = 500
MAX_QUERY_CHARACTERS = 2000
_SURROGATE = re.compile("[\ud800-\udfff]")


def valid_text(text: str) -> str:
    """Arguments and file names can hold bytes that are not text. Each becomes U+FFFD."""
    return _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text)


def clean_text(text: str, what: str, limit: int = MAX_CAPTION_CHARACTERS) -> str:
    """One line, with single spaces and composed accents. Case and punctuation are kept."""
    cleaned = " ".join(text.split())
    if len(cleaned) <= 4 * limit:
        cleaned = unicodedata.normalize("NFC", cleaned)
    if len(cleaned) > limit:
        raise BadInput(f"{what} has {len(cleaned):,} characters. Shorten it to {limit:,}.")
    if not cleaned.isprintable():
        for character in cleaned:
            if unicodedata.category(character) in ("Cc", "Cs"):
                raise BadInput(
                    f"{what} holds the control character U+{ord(character):04X}. Take it out."
                )
    return cleaned


def clean_query(query: str) -> str:
    """Tasks on lines of their own stay apart."""
    return clean_text("; ".join(query.strip().splitlines()), "The query", MAX_QUERY_CHARACTERS)


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
