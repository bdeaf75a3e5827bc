"""Watches the folder in which the camera's images appear. It never changes the files there."""

import hashlib
import logging
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select

from scoti.downlink.onboard.intake import Intake
from scoti.downlink.onboard.tables import camera_files
from scoti.images.discovery import find_products
from scoti.images.products import Product
from scoti.storage.database import Database

log = logging.getLogger(__name__)

_ARCHIVES = ("*.zip", "*.tar", "*.tar.*", "*.tgz")
_FILES_AT_ONCE = 64
# However full the folder is, looking through it takes no more than this share of the time.
_SHARE_OF_TIME = 0.1


class Camera:
    def __init__(self, folder: Path, database: Database, intake: Intake) -> None:
        self._folder = folder
        self._database = database
        self._intake = intake
        self._unsettled: set[str] = set()
        self._next_look = 0.0
        with database.read() as connection:
            self._taken = set(connection.scalars(select(camera_files.c.stamp)))

    def look(self, stopping: threading.Event) -> None:
        """Takes in the new files that have not changed since the last look, oldest first."""
        if (started := time.monotonic()) < self._next_look:
            return
        new = sorted(self._new_files(), key=lambda file: file[0])
        self._next_look = started + (time.monotonic() - started) / _SHARE_OF_TIME
        settled = [(stamp, product) for _, stamp, product in new if stamp in self._unsettled]
        self._unsettled = {stamp for _, stamp, _ in new}
        for start in range(0, len(settled), _FILES_AT_ONCE):
            if stopping.is_set():
                return
            stamps, products = zip(*settled[start : start + _FILES_AT_ONCE], strict=True)
            for cause in self._intake.add(products, keep_unreadable=True)[1]:
                log.warning("The camera's file is kept, but cannot be captioned: %s", cause)
            taken = self._database.insert(camera_files).on_conflict_do_nothing()
            with self._database.write() as connection:
                connection.execute(taken, [{"stamp": stamp} for stamp in stamps])
            self._taken.update(stamps)

    def _new_files(self) -> Iterator[tuple[int, str, Product]]:
        with tempfile.TemporaryDirectory(prefix="scoti-") as unused:
            found = find_products([str(self._folder)], unpack_to=Path(unused), exclude=_ARCHIVES)
            for product in found:
                # A file that is gone or closed to the rover must not hold up the others.
                with suppress(OSError):
                    if isinstance(product, Product) and (file := self._if_new(product)):
                        yield file

    def _if_new(self, product: Product) -> tuple[int, str, Product] | None:
        statuses = {path: path.stat() for path in (product.data, product.label) if path}
        facts = [(str(path), its.st_size, its.st_mtime_ns) for path, its in statuses.items()]
        stamp = hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]
        if stamp in self._taken:
            return None
        for path in statuses:
            path.open("rb").close()
        return statuses[product.data].st_mtime_ns, stamp, product
