"""Which images are relevant to which queries, as a CSV file says."""

from dataclasses import dataclass, field

from scoti.errors import BadInput
from scoti.spreadsheets import read_table

_VERDICTS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n"), False),
}
# The kind of truth in a file that names none.
JUDGED = "judged"


@dataclass(frozen=True)
class JudgedQuery:
    """An image that `relevant` does not name is left out of the query's ranking."""

    id: str
    text: str
    truth: str
    relevant: dict[str, bool] = field(default_factory=dict)


def read_judgments(data: bytes, name: str) -> list[JudgedQuery]:
    table = read_table(
        data,
        name,
        required={"query": (), "image": ("file", "name", "path"), "relevant": ("relevance",)},
        optional={"query_id": (), "truth": ()},
    )
    queries: dict[tuple[str, str, str], JudgedQuery] = {}
    for row in table.rows:
        where, image = f"{name}, line {row.line}", row["image"]
        verdict = _VERDICTS.get(row["relevant"].lower())
        if not (image and row["query"]):
            raise BadInput(f"{where}: the row needs both a query and an image.")
        if verdict is None:
            raise BadInput(f"{where}: relevant is {row['relevant'][:40]!r}. Write 1 or 0.")
        key = row["query_id"], row["query"], row["truth"] or JUDGED
        query = queries.setdefault(key, JudgedQuery(*key))
        if query.relevant.setdefault(image, verdict) != verdict:
            raise BadInput(f"{where}: an earlier row judges {image} the other way. Keep one.")
    if not queries:
        raise BadInput(f"{name} has a header but no judgments.")
    return list(queries.values())
