"""People's labels (a class, or shares of the picture) as evidence of which terms are prominent."""

from dataclasses import dataclass
from pathlib import Path

from scoti.errors import BadInput
from scoti.spreadsheets import Row, read_table
from scoti.terms.glossary import Glossary
from scoti.terms.words import key_of

_IMAGE = {"image": ("file", "file name", "path", "name", "product id")}


@dataclass(frozen=True)
class _Meaning:
    """`full_at` is None for a class. For a column it is the share that counts as prominent."""

    label: str
    term: str
    full_at: float | None


def read_labels(labels: Path, meanings: Path, glossary: Glossary) -> dict[str, dict[str, float]]:
    """For each image of `labels`, how prominent each term is, from 0 to 1.

    `labels` has an image column, and a class column, columns of shares, or both. `meanings` has
    the columns label and term, and full_at where the label is the name of a column of shares.
    """
    known = _read_meanings(meanings, glossary)
    classes = [meaning for meaning in known if meaning.full_at is None]
    shares = {meaning.label: () for meaning in known if meaning.full_at}
    required = _IMAGE | shares | ({"class": ("label",)} if classes else {})
    prominence = {}
    for row in read_table(labels.read_bytes(), labels.name, required).rows:
        terms = dict.fromkeys((m.term for m in classes if row["class"]), 0.0)
        terms |= {m.term: 1.0 for m in classes if m.label.casefold() == row["class"].casefold()}
        for meaning in known:
            if meaning.full_at and row[meaning.label]:
                level = min(1.0, _share(row, meaning.label, labels) / meaning.full_at)
                terms[meaning.term] = max(level, terms.get(meaning.term, 0.0))
        prominence[row["image"]] = terms
    return prominence


def _read_meanings(file: Path, glossary: Glossary) -> list[_Meaning]:
    table = read_table(file.read_bytes(), file.name, {"label": (), "term": ()}, {"full_at": ()})
    spellings = {key_of(term): term for term in glossary.entries}
    return [
        _Meaning(
            row["label"],
            spellings.get(key_of(row["term"]), row["term"].lower()),
            max(1e-9, _share(row, "full_at", file)) if row["full_at"] else None,
        )
        for row in table.rows
    ]


def _share(row: Row, column: str, file: Path) -> float:
    try:
        share = float(row[column].replace(",", "."))
    except ValueError:
        share = -1.0
    if not 0 <= share <= 1:
        raise BadInput(
            f"{file.name}, line {row.line}: {column} is {row[column]!r}. Give a number from 0 to 1."
        )
    return share
