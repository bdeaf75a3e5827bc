"""Finds and lists image records. Every query here runs on an index."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import Any

from sqlalchemy import Connection, select, tuple_

from scoti.archive.rows import WITHOUT_ARRAYS, image_message
from scoti.archive.tables import files, images, names
from scoti.errors import BadInput, NotFound
from scoti.v1.archive_pb2 import ListImagesRequest
from scoti.v1.image_pb2 import Image

MAX_BATCH = 1000
_DEFAULT_PAGE = 100

# For each selection: the rows that it holds, and the columns that order it, largest first.
_SELECTIONS: dict[int, tuple[list[Any], list[Any]]] = {
    ListImagesRequest.SELECTION_UNSPECIFIED: ([], [images.c.number]),
    ListImagesRequest.SELECTION_ACCEPTED: (
        [images.c.accepted_text.is_not(None)],
        [images.c.number],
    ),
    ListImagesRequest.SELECTION_TO_REVIEW: (
        [images.c.accepted_text.is_(None)],
        [images.c.uncertainty, images.c.number],
    ),
    ListImagesRequest.SELECTION_SHUFFLED: ([], [images.c.id]),
}


def name_key(name: str) -> str:
    """Equal for names that people read as the same, whichever system saved them."""
    return (
        unicodedata.normalize("NFC", name.strip()).casefold().replace("\\", "/").replace("\0", "")
    )


def check_batch(items: Sequence[object]) -> None:
    if len(items) > MAX_BATCH:
        raise BadInput(f"{len(items):,} in one call, and the limit is {MAX_BATCH:,}. Split it.")


def resolve(connection: Connection, references: Sequence[str]) -> list[list[str]]:
    """The ids that each id, path, file name or product id could mean."""
    check_batch(references)
    keys = [name_key(reference) for reference in references]
    bases = [key.rpartition("/")[2] for key in keys]
    ids = set(connection.scalars(select(images.c.id).where(images.c.id.in_(keys))))
    named = defaultdict(list)
    for name, image_id in connection.execute(select(names).where(names.c.name.in_(bases))):
        named[name].append(image_id)
    return [
        [key] if key in ids else _narrowed_by_folder(connection, sorted(named[base]), key)
        for key, base in zip(keys, bases, strict=True)
    ]


def _narrowed_by_folder(connection: Connection, ids: list[str], path: str) -> list[str]:
    if len(ids) < 2 or "/" not in path:
        return ids
    wanted = path.split("/")[::-1]
    shared_parts: dict[str, int] = dict.fromkeys(ids, 0)
    rows = connection.execute(
        select(files.c.image_id, files.c.path).where(files.c.image_id.in_(ids[:MAX_BATCH]))
    )
    for image_id, known in rows:
        parts = name_key(os.fsdecode(known)).split("/")[::-1]
        shared = sum(takewhile(bool, map(eq, wanted[1:], parts[1:])))
        shared_parts[image_id] = max(shared_parts[image_id], shared)
    best = max(shared_parts.values())
    return [image_id for image_id in ids if shared_parts[image_id] == best]


def get_image(connection: Connection, reference: str) -> Image:
    [ids] = resolve(connection, [reference])
    if not ids:
        raise NotFound(f"{reference}: no image in the archive has that name or id.")
    if len(ids) > 1:
        raise BadInput(
            f"{reference}: {len(ids)} images have that name. Give its folder too, or one of "
            f"these ids: {', '.join(ids[:10])}."
        )
    return image_message(connection.execute(select(images).where(images.c.id == ids[0])).one())


def get_images(connection: Connection, ids: Sequence[str]) -> list[Image]:
    check_batch(ids)
    rows = connection.execute(select(*WITHOUT_ARRAYS).where(images.c.id.in_(ids)))
    found = {row.id: image_message(row) for row in rows}
    return [found[image_id] for image_id in ids if image_id in found]


def list_images(
    connection: Connection, selection: int, page_size: int, page_token: str
) -> tuple[list[Image], str]:
    if selection not in _SELECTIONS or page_size < 0:
        raise BadInput("ListImages needs a known selection, and a page size of 0 or more.")
    conditions, order = _SELECTIONS[selection]
    size = min(page_size or _DEFAULT_PAGE, MAX_BATCH)
    query = select(*WITHOUT_ARRAYS).where(*conditions).order_by(*(c.desc() for c in order))
    if page_token:
        query = query.where(tuple_(*order) < _position(page_token, order))
    rows = connection.execute(query.limit(size + 1)).all()
    last = rows[size - 1]._mapping if len(rows) > size else None
    token = "_".join(str(last[column]) for column in order) if last else ""
    return [image_message(row) for row in rows[:size]], token


def _position(token: str, order: list[Any]) -> tuple[Any, ...]:
    try:
        parts = zip(order, token.split("_"), strict=True)
        position = tuple(column.type.python_type(part) for column, part in parts)
        if any(isinstance(value, int) and abs(value) >= 2**63 for value in position):
            raise ValueError(token)
    except ValueError:
        raise BadInput("The page token is not from this listing. Start again without it.") from None
    return position
