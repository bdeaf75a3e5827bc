"""Takes files into the archive: hash, decode, caption, then one transaction for each group.

An image's row is written only together with its caption, so a kill leaves nothing half done.
"""

import contextvars
import itertools
import logging
import os
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from sqlalchemy import select

from scoti.archive.arrivals import Arrival, record
from scoti.archive.captioner import caption_views
from scoti.archive.edits import live_version, remove_if_abandoned
from scoti.archive.image_files import ImageFiles, stamp_of
from scoti.archive.image_id import image_id
from scoti.archive.tables import files, images, uploads
from scoti.client import Client
from scoti.errors import BadInput
from scoti.images.file_names import metadata_from_name
from scoti.images.limits import MAX_FILE_BYTES
from scoti.images.picture import open_picture, preview_jpeg
from scoti.images.products import Product
from scoti.images.views import Views, model_views
from scoti.rpc.file_chunks import display_name
from scoti.storage.database import Database
from scoti.terms.text import valid_text
from scoti.v1.archive_pb2 import AddResult

log = logging.getLogger(__name__)

_GROUP = 16
# While the model works on one group, the next ones are being decoded.
_GROUPS_IN_FLIGHT = 3


class Intake:
    def __init__(self, database: Database, image_files: ImageFiles, peers: Client) -> None:
        self._database = database
        self._files = image_files
        self._peers = peers

    def add(self, products: Iterable[Product], *, uploaded: bool) -> Iterator[list[AddResult]]:
        """One result for each product, in order. An upload is stored, then its folder goes."""
        waiting = iter(products)
        overwritten: list[str] = []
        running: deque[Future[list[AddResult]]] = deque()
        with ThreadPoolExecutor(_GROUPS_IN_FLIGHT, thread_name_prefix="intake") as pool:
            while group := list(itertools.islice(waiting, _GROUP)):
                in_this_call = contextvars.copy_context().run
                running.append(
                    pool.submit(in_this_call, self._add_group, group, uploaded, overwritten)
                )
                while running and (len(running) > _GROUPS_IN_FLIGHT or running[0].done()):
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        # Only now, since an overwritten image may have turned up under another name.
        for gone in remove_if_abandoned(self._database, overwritten):
            self._files.delete(gone)

    def _add_group(
        self, products: list[Product], uploaded: bool, overwritten: list[str]
    ) -> list[AddResult]:
        group = [
            Arrival(product, AddResult(name=display_name(product.data))) for product in products
        ]
        self._identify(group)
        if _undecided(group):
            self._take_in(_undecided(group), uploaded)
        overwritten += [a.was for a in group if a.was not in ("", a.result.image_id)]
        if uploaded:
            for product in products:
                shutil.rmtree(product.data.parent)
        return [arrival.result for arrival in group]

    def _identify(self, group: list[Arrival]) -> None:
        paths = [os.fsencode(arrival.product.data) for arrival in group]
        with self._database.read() as connection:
            rows = connection.execute(select(files).where(files.c.path.in_(paths)))
            seen = {row.path: row for row in rows}
        for arrival, path in zip(group, paths, strict=True):
            with _skipping_if_bad(arrival):
                arrival.size_bytes, arrival.modified_ns = stamp_of(arrival.product)
                before = seen.get(path)
                arrival.was = before.image_id if before else ""
                if before and arrival.place(before.image_id) == before._asdict():
                    arrival.result.image_id = before.image_id
                    arrival.result.outcome = AddResult.OUTCOME_ALREADY_THERE
                elif arrival.size_bytes > MAX_FILE_BYTES:
                    limit = f"{MAX_FILE_BYTES / 2**30:g} GiB"
                    raise BadInput(f"{arrival.result.name}: larger than the limit of {limit}.")
                else:
                    arrival.result.image_id = image_id(arrival.product.data)

    def _take_in(self, arrivals: list[Arrival], uploaded: bool) -> None:
        ids = [arrival.result.image_id for arrival in arrivals]
        with self._database.read() as connection:
            version = live_version(connection)
            rows = connection.execute(
                select(images.c.id, images.c.mission).where(images.c.id.in_(ids))
            )
            known = {row.id: row.mission for row in rows}
            stored = set(
                connection.scalars(select(uploads.c.image_id).where(uploads.c.image_id.in_(ids)))
            )
        decoded = [
            (arrival, views)
            for arrival in arrivals
            if _worth_decoding(arrival, known) and (views := self._decode(arrival))
        ]
        for arrival in arrivals:
            if arrival.result.image_id in known:
                arrival.moved = not self._files.has_original(arrival.result.image_id)
        model, outputs = caption_views(self._peers, version, [views for _, views in decoded])
        for (arrival, _), output in zip(decoded, outputs, strict=True):
            arrival.caption(output)
        for arrival in _undecided(arrivals):
            if uploaded and arrival.result.image_id not in stored:
                stored.add(arrival.result.image_id)
                self._files.put_original(arrival.result.image_id, arrival.product)
        record(self._database, _undecided(arrivals), model, uploaded=uploaded)

    def _decode(self, arrival: Arrival) -> Views | None:
        with _skipping_if_bad(arrival):
            picture = open_picture(arrival.product)
            views, preview = model_views(picture), preview_jpeg(picture)
        if arrival.result.outcome:
            return None
        arrival.describe(picture)
        self._files.put_preview(arrival.result.image_id, preview)
        return views


def _worth_decoding(arrival: Arrival, missions: dict[str, str]) -> bool:
    """A new image is, and so is a known one whose label or name may now tell more."""
    its_id, label = arrival.result.image_id, arrival.product.label
    if its_id not in missions or (label and arrival.was == its_id):
        return True
    return not missions[its_id] and bool(label or metadata_from_name(arrival.result.name).mission)


def _undecided(arrivals: list[Arrival]) -> list[Arrival]:
    return [arrival for arrival in arrivals if not arrival.result.outcome]


@contextmanager
def _skipping_if_bad(arrival: Arrival) -> Iterator[None]:
    name = arrival.result.name
    try:
        yield
    except BadInput as error:
        arrival.skip(valid_text(str(error)))
    except OSError as error:
        arrival.skip(f"{name}: cannot be read ({error.strerror}). Check the file.")
    except Exception as error:
        # Even a decoder's own fault must not stop the other files.
        log.exception("Reading %r failed", name)
        arrival.skip(f"{name}: reading it failed ({type(error).__name__}). Check the file.")
