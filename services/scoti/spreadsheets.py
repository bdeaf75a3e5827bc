"""Reads CSV as spreadsheets save it, and writes CSV that is safe to open in one."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from scoti.errors import BadInput

MAX_ROWS = 1_000_000

# A tab comes first so that the lines of a one-column table are not cut at their commas.
_SEPARATORS = "\t,;|"
_LINES_ABOVE_HEADER = 50

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first. Text that
# already has such apostrophes gets one more, so that reading can always take one off.
_FORMULA = re.compile(r"'*(?:\s*[-=+@\uff0d\uff1d\uff0b\uff20]|[\t\r])")

# Each column's name, with the other names that it may go by, the most telling first.
Columns = Mapping[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        """The cell without spaces around it. Empty if the table lacks an optional column."""
        return self.cells.get(column, "")


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    unread_columns: list[str]


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f'{name}, line {line}: this is not UTF-8 text. In a spreadsheet, save as "CSV UTF-8".'
        ) from error


def read_table(data: bytes, name: str, required: Columns, optional: Columns | None = None) -> Table:
    """The rows below the first line that names every required column. Empty rows are left out."""
    text = decode(data, name)
    above, separator, header = _find_header(text, name, required)
    places = _places(header, {**required, **(optional or {})}, f"{name}, line {above + 1}")
    lines = islice(io.StringIO(text, newline=""), above + 1, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], above + 2
    try:
        for number, record in enumerate(reader):
            if number == MAX_ROWS:
                raise BadInput(f"{name}: a table may have {MAX_ROWS:,} rows. Split it.")
            cells = [cell.strip() for cell in record]
            if any(cells[len(header) :]):
                raise BadInput(
                    f"{name}, line {line}: the row has more cells than the header has columns. "
                    f"Put quotes around any text with {separator!r} in it."
                )
            # Files that were joined repeat their header, and pasted ones end with a code fence.
            if "".join(cells) not in ("", "```") and cells != header:
                found = {column: cells[at] for column, at in places.items() if at < len(cells)}
                rows.append(Row(line, {column: _as_typed(c) for column, c in found.items()}))
            line = above + 2 + reader.line_num
    except csv.Error as error:
        raise BadInput(
            f"{name}, line {line}: the row is not valid CSV ({error}). Check that its quotes are "
            "closed, and that each quote inside a text is doubled."
        ) from error
    unread = [title for at, title in enumerate(header) if title and at not in places.values()]
    return Table(rows, unread)


def csv_line(cells: Iterable[object]) -> str:
    """One row, in which text stays text. `read_table` gives that text back as it was."""
    line = io.StringIO()
    csv.writer(line).writerow(
        f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells
    )
    return line.getvalue()


def _as_typed(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _find_header(text: str, name: str, required: Columns) -> tuple[int, str, list[str]]:
    if not text.strip():
        raise BadInput(f"{name} is empty. Save or export it again.")
    nearest = list(required)
    for above, line in enumerate(islice(io.StringIO(text, newline=""), _LINES_ABOVE_HEADER + 1)):
        for separator, header in sorted(_splits(line), key=lambda split: -len(split[1])):
            titles = set(map(_title, header))
            lacking = [c for c in required if titles.isdisjoint(map(_title, (c, *required[c])))]
            if not lacking:
                return above, separator, header
            nearest = min(nearest, lacking, key=len)
    raise BadInput(
        f"{name} has no column named {' or '.join(nearest)}. "
        f"Its header row must name the columns {', '.join(required)}."
    )


def _splits(line: str) -> Iterator[tuple[str, list[str]]]:
    if len(line) < csv.field_size_limit():
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            yield separator, [cell.strip() for cell in cells]


def _places(header: list[str], columns: Columns, where: str) -> dict[str, int]:
    titles = [_title(cell) for cell in header]
    places = {}
    for column, aliases in columns.items():
        if title := next((t for t in map(_title, (column, *aliases)) if t in titles), None):
            places[column] = titles.index(title)
            if titles.count(title) > 1:
                raise BadInput(
                    f'{where}: two columns are named "{header[places[column]]}". Rename one.'
                )
    return places


def _title(cell: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", cell).casefold())
