"""Pages of rows, each of which starts where the last one ended."""

import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, tuple_

from scoti.errors import BadInput

_DEFAULT_SIZE = 100
_MAX_SIZE = 1000


def read_page(
    connection: Connection,
    query: Select[Any],
    order: Sequence[ColumnElement[int]],
    size: int,
    token: str,
    *,
    rising: bool = False,
) -> tuple[Sequence[Row[Any]], str]:
    """The rows, and the token for those after them. The query must select the order's columns."""
    if size < 0:
        raise BadInput("A page size cannot be negative.")
    size = min(size or _DEFAULT_SIZE, _MAX_SIZE)
    if token:
        if not re.fullmatch("_".join(["[0-9]{1,18}"] * len(order)), token):
            raise BadInput("The page token is not from this listing. Start again without it.")
        last = tuple(map(int, token.split("_")))
        query = query.where(tuple_(*order) > last if rising else tuple_(*order) < last)
    query = query.order_by(*(column if rising else column.desc() for column in order))
    rows = connection.execute(query.limit(size + 1)).all()
    if len(rows) <= size:
        return rows, ""
    return rows[:size], "_".join(str(rows[size - 1]._mapping[column]) for column in order)
