"""A file on its way into the archive, and the transaction that records a group of them."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select

from scoti.archive.feed import Change, changing
from scoti.archive.lookup import name_key
from scoti.archive.rows import count_images, output_cells, record_version
from scoti.archive.tables import files, images, names, uploads
from scoti.images.picture import Picture
from scoti.images.products import Product
from scoti.rpc.file_chunks import display_name
from scoti.storage.database import Database
from scoti.v1.archive_pb2 import AddResult
from scoti.v1.image_pb2 import ModelInfo, ModelOutput


@dataclass
class Arrival:
    product: Product
    result: AddResult
    size_bytes: int = 0
    modified_ns: int = 0
    # The image that was last seen at this path.
    was: str = ""
    # The archive has the image, but has lost the file that gave it its name.
    moved: bool = False
    # The image's row. It stays empty when the file has nothing new to tell.
    cells: dict[str, Any] = field(default_factory=dict)

    def describe(self, picture: Picture) -> None:
        metadata = picture.metadata
        self.cells |= {
            "id": self.result.image_id,
            "name": self.result.name,
            "width": picture.width,
            "height": picture.height,
            "size_bytes": self.size_bytes,
            "mission": metadata.mission,
            "camera": metadata.camera,
            "sol": metadata.sol,
            "taken": metadata.time.timestamp() if metadata.time else None,
            "product_id": metadata.product_id,
            "is_thumbnail": metadata.is_thumbnail,
            "frame_id": metadata.frame_id,
        }

    def caption(self, output: ModelOutput) -> None:
        self.cells |= output_cells(output)

    def place(self, image_id: str) -> dict[str, Any]:
        """Its row among the registered files."""
        label = self.product.label
        return {
            "path": os.fsencode(self.product.data),
            "label_path": os.fsencode(label) if label else None,
            "size_bytes": self.size_bytes,
            "modified_ns": self.modified_ns,
            "image_id": image_id,
        }

    def skip(self, cause: str) -> None:
        self.result.outcome, self.result.cause = AddResult.OUTCOME_SKIPPED, cause
        self.result.ClearField("image_id")


def record(
    database: Database, arrivals: Sequence[Arrival], model: ModelInfo, *, uploaded: bool
) -> None:
    """Stores the new images, and where every file is. Sets each arrival's outcome."""
    with changing(database) as change:
        connection = change.connection
        _record_images(change, arrivals, model)
        kept = [arrival for arrival in arrivals if arrival.result.image_id]
        if not kept:
            return
        known_as = [row for arrival in kept for row in _names(arrival)]
        connection.execute(database.insert(names).on_conflict_do_nothing(), known_as)
        if uploaded:
            insert = database.insert(uploads).on_conflict_do_nothing()
            connection.execute(insert, [_upload(arrival) for arrival in kept])
        else:
            places = {a.product.data: a.place(a.result.image_id) for a in kept}.values()
            connection.execute(files.delete().where(files.c.path.in_([p["path"] for p in places])))
            connection.execute(files.insert(), list(places))


def _record_images(change: Change, arrivals: Sequence[Arrival], model: ModelInfo) -> None:
    connection = change.connection
    ids = [arrival.result.image_id for arrival in arrivals]
    rows = connection.execute(select(images.c.id, images.c.version).where(images.c.id.in_(ids)))
    present = {row.id: row.version for row in rows}
    if model.version:
        record_version(connection, model)
    gained: Counter[str] = Counter()
    for arrival in arrivals:
        its_id, result = arrival.result.image_id, arrival.result
        if its_id in present:
            result.outcome = AddResult.OUTCOME_ALREADY_THERE
            # A plain copy, met in the same moment, takes nothing away from the image.
            news = arrival.cells if arrival.cells.get("mission") or arrival.was == its_id else {}
            if news or arrival.moved:
                cells = news | {"name": result.name, "sequence": change.next_sequence()}
                connection.execute(images.update().where(images.c.id == its_id).values(cells))
                gained[present[its_id]] -= 1
                present[its_id] = news.get("version", present[its_id])
                gained[present[its_id]] += 1
        elif arrival.cells:
            result.outcome = AddResult.OUTCOME_ADDED
            cells = arrival.cells | {"sequence": change.next_sequence(), "added": time.time()}
            connection.execute(images.insert(), cells)
            present[its_id] = model.version
            gained[model.version] += 1
        else:
            arrival.skip(f"{result.name}: it was removed just now. Add it again.")
    count_images(connection, gained)


def _names(arrival: Arrival) -> list[dict[str, str]]:
    name, label = arrival.result.name, arrival.product.label
    known_as = {name, name.rpartition(".")[0], arrival.cells.get("product_id", "")}
    known_as.add(display_name(label) if label else "")
    keys = {name_key(name) for name in known_as} - {""}
    return [{"name": key, "image_id": arrival.result.image_id} for key in keys]


def _upload(arrival: Arrival) -> dict[str, Any]:
    label = arrival.product.label
    return {
        "image_id": arrival.result.image_id,
        "name": arrival.result.name,
        "label_name": display_name(label) if label else None,
    }
