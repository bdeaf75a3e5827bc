"""Brings older images up to the live version. Replicas share the work by claiming images."""

import logging
import time
from collections import Counter
from collections.abc import Mapping

from sqlalchemy import select

from scoti.archive.captioner import caption_views
from scoti.archive.edits import live_version
from scoti.archive.feed import changing
from scoti.archive.image_files import ImageFiles
from scoti.archive.rows import count_images, output_cells, record_version
from scoti.archive.tables import images, versions
from scoti.client import Client
from scoti.errors import BadInput, NotFound
from scoti.storage.database import Database
from scoti.v1.image_pb2 import ModelInfo, ModelOutput

log = logging.getLogger(__name__)

_GROUP = 8
# A dead holder's images, and those whose files cannot be read, are tried again after this.
CLAIM_SECONDS = 60


def recaption_some(database: Database, image_files: ImageFiles, peers: Client) -> int | None:
    """Does one group, and says how many of its images it could read. None if there is no group."""
    version, claimed = _claim(database)
    readable = {}
    for image_id, is_mosaic in claimed.items():
        try:
            # A mosaic's preview has lost its detail, so it keeps the older version's output.
            readable[image_id] = image_files.views(image_id, or_preview=not is_mosaic)
        except (BadInput, NotFound) as error:
            log.warning("Not recaptioned: %s", error)
    if readable:
        model, outputs = caption_views(peers, version, list(readable.values()))
        _store(database, model, dict(zip(readable, outputs, strict=True)))
    return len(readable) if claimed else None


def _claim(database: Database) -> tuple[str, dict[str, bool]]:
    with database.read() as connection:
        live = live_version(connection)
        older = connection.scalars(
            select(versions.c.version).where(versions.c.version != live, versions.c.images > 0)
        ).all()
    if not older:
        return live, {}
    now = time.time()
    with database.write() as connection:
        rows = connection.execute(
            select(images.c.id, images.c.term_boxes)
            .where(images.c.version.in_(older), images.c.claimed_until < now)
            .limit(_GROUP)
            .with_for_update(skip_locked=True)
        )
        claimed = {row.id: bool(row.term_boxes) for row in rows}
        claim = images.update().values(claimed_until=now + CLAIM_SECONDS)
        connection.execute(claim.where(images.c.id.in_(claimed)))
    return live, claimed


def _store(database: Database, model: ModelInfo, outputs: Mapping[str, ModelOutput]) -> None:
    with changing(database) as change:
        connection = change.connection
        record_version(connection, model)
        gained: Counter[str] = Counter()
        rows = connection.execute(
            select(images.c.id, images.c.version).where(images.c.id.in_(outputs))
        )
        for image_id, before in rows.all():
            gained[before] -= 1
            gained[model.version] += 1
            cells = output_cells(outputs[image_id]) | {"sequence": change.next_sequence()}
            connection.execute(images.update().where(images.c.id == image_id).values(cells))
        count_images(connection, gained)
