"""Rows of the archive's tables, to and from their messages."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, select

from scoti.archive.tables import images, taught_terms, term_examples, versions
from scoti.errors import Conflict
from scoti.rpc.times import timestamp
from scoti.v1.image_pb2 import (
    AcceptedCaption,
    Image,
    ImageMetadata,
    ModelInfo,
    ModelOutput,
    TaughtTerm,
    TermExample,
)

_ARRAYS = ("term_probabilities", "term_boxes", "embedding")
WITHOUT_ARRAYS = [column for column in images.c if column.name not in _ARRAYS]


def image_message(row: Row[Any]) -> Image:
    cells = row._asdict()
    output = ModelOutput(
        version=cells["version"],
        caption=cells["caption"],
        unfamiliar=cells["unfamiliar"],
        **{name: cells.get(name, b"") for name in _ARRAYS},
    )
    metadata = ImageMetadata(
        mission=cells["mission"],
        camera=cells["camera"],
        sol=cells["sol"],
        time=timestamp(cells["taken"]),
        product_id=cells["product_id"],
        is_thumbnail=cells["is_thumbnail"],
        frame_id=cells["frame_id"],
    )
    accepted = cells["accepted_text"] and AcceptedCaption(
        text=cells["accepted_text"],
        source=cells["accepted_source"],
        edited_from=cells["edited_from"],
        revision=cells["accepted_revision"],
    )
    return Image(
        **{name: cells[name] for name in ("id", "number", "name", "width", "height", "size_bytes")},
        metadata=metadata,
        output=output,
        accepted=accepted,
        add_time=timestamp(cells["added"]),
    )


def output_cells(output: ModelOutput) -> dict[str, Any]:
    probabilities = np.frombuffer(output.term_probabilities, "<f2").astype(float)
    return {
        "version": output.version,
        "caption": output.caption,
        "unfamiliar": output.unfamiliar,
        # The number of terms that the model expects to get wrong.
        "uncertainty": float(np.minimum(probabilities, 1 - probabilities).sum()),
        "claimed_until": 0.0,
        **{name: getattr(output, name) for name in _ARRAYS},
    }


def model_infos(connection: Connection, names: Collection[str]) -> list[ModelInfo]:
    rows = connection.execute(select(versions).where(versions.c.version.in_(names)))
    return [
        ModelInfo(version=row.version, terms=row.terms, embedding_space=row.embedding_space)
        for row in rows
    ]


def record_version(connection: Connection, model: ModelInfo) -> None:
    known = model_infos(connection, [model.version])
    if not known:
        connection.execute(
            versions.insert().values(
                version=model.version,
                terms=list(model.terms),
                embedding_space=model.embedding_space,
                images=0,
            )
        )
    elif known != [model]:
        raise Conflict(f"The archive knows another model by the name {model.version}.")


def count_images(connection: Connection, gained: Counter[str]) -> None:
    """Keeps each version's count, so that nobody has to scan the images for it."""
    for version, count in gained.items():
        update = versions.update().values(images=versions.c.images + count)
        connection.execute(update.where(versions.c.version == version))


def taught_term_messages(connection: Connection, *conditions: Any) -> list[TaughtTerm]:
    rows = connection.execute(select(taught_terms).where(*conditions).order_by("term"))
    return [
        TaughtTerm(
            term=row.term,
            embedding_space=row.embedding_space,
            weights=row.weights,
            bias=row.bias,
            examples=examples_of(connection, row.term),
        )
        for row in rows.all()
    ]


def examples_of(connection: Connection, term: str) -> list[TermExample]:
    rows = connection.execute(
        select(images.c.id, images.c.number, term_examples.c.shows_term)
        .join_from(term_examples, images)
        .where(term_examples.c.term == term)
        .order_by(images.c.number)
    )
    return [
        TermExample(image_id=row.id, image_number=row.number, shows_term=row.shows_term)
        for row in rows
    ]
