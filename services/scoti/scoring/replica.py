"""Keeps an index level with the archive: from the snapshot, and then from the change feed."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from scoti._scorer import DamagedIndex, Index, Snapshot
from scoti.errors import ScotiError, TimedOut, Unavailable
from scoti.rpc.host import Host
from scoti.scoring.catalog import Catalog
from scoti.scoring.rows import ROW_FORMAT, apply_changes
from scoti.settings import Settings
from scoti.terms.glossary import Glossary
from scoti.v1.archive_pb2 import WatchChangesRequest, WatchChangesResponse
from scoti.v1.image_pb2 import ModelInfo

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")

# What is not saved yet is held in memory, and is read from the feed again after a kill.
_SAVE_SECONDS = 5.0
_WAIT_SECONDS = 20.0


def snapshot_of(settings: Settings, glossary: Glossary) -> Snapshot:
    # Corrections are read with the glossary, so another glossary needs another index.
    return Snapshot(settings.data / "index", f"{ROW_FORMAT} {glossary.digest}")


class Replica:
    """A server follows the feed in the background. A command catches up before each answer."""

    def __init__(self, host: Host, glossary: Glossary) -> None:
        self._host = host
        self._glossary = glossary
        self._snapshot = snapshot_of(host.settings, glossary)
        self._catalog = Catalog(Index())
        # False from an empty start until the feed's end: no answer comes from part of an archive.
        self._whole = False
        self._changed = threading.Condition()
        self._writing = threading.RLock()
        self._stream: Any = None
        self._saved = ("", 0)
        self._saved_at = time.monotonic()

        host.on_start(self._load)
        if host.long_running:
            threading.Thread(target=self._hang_up_when_stopping, daemon=True).start()
            host.on_start(self._catch_up)
        host.every(0.05, lambda: self._read_feed(follow=True))
        host.every(_SAVE_SECONDS, self._save)
        host.on_stop(self._save)

    def read(
        self, answer: Callable[[Catalog], Answer], min_sequence: int = 0, min_number: int = 0
    ) -> Answer:
        """Answers from an index that has reached that change and that image."""

        def far_enough(catalog: Catalog) -> bool:
            return catalog.index.sequence >= min_sequence and catalog.summary.newest >= min_number

        catalog = self._current(far_enough)
        try:
            return answer(catalog)
        except DamagedIndex as damage:
            self._discard(catalog, str(damage))
            return answer(self._current(far_enough))

    def _current(self, far_enough: Callable[[Catalog], bool]) -> Catalog:
        if not self._host.long_running:
            self._catch_up()
        with self._changed:
            patience = _WAIT_SECONDS if self._host.long_running else 0
            if self._changed.wait_for(lambda: self._whole and far_enough(self._catalog), patience):
                return self._catalog
        if self._whole:
            raise TimedOut("The search index has not reached that change yet. Try again shortly.")
        raise Unavailable("The search index is being built from the archive. Try again shortly.")

    def _load(self) -> None:
        self._host.settings.data_folder()
        try:
            self._publish(self._snapshot.load())
            self._saved = _position(self._catalog.index)
        except DamagedIndex as damage:
            self._discard(self._catalog, str(damage))
        except OSError as error:
            log.warning("The saved search index cannot be read, and is built again: %s", error)

    def _catch_up(self) -> None:
        with self._writing:
            while not self._read_feed(follow=False) and not self._host.stopping.is_set():
                pass

    def _read_feed(self, *, follow: bool) -> bool:
        """False when the index was emptied on the way, and the feed must be read from its start."""
        after = self._catalog.index.sequence
        models: dict[str, ModelInfo] = {}
        with self._watching(WatchChangesRequest(after_sequence=after, follow=follow)) as pages:
            for page in pages:
                # A copy, since a part of a message keeps the whole page in memory.
                for model in page.models:
                    models.setdefault(model.version, ModelInfo()).CopyFrom(model)
                with self._writing:
                    try:
                        if not self._take(page, after, models):
                            return False
                    except DamagedIndex as damage:
                        self._discard(self._catalog, str(damage))
                        return False
                after = page.sequence
            return True
        return False

    def _take(self, page: WatchChangesResponse, after: int, models: dict[str, ModelInfo]) -> bool:
        index = self._catalog.index
        if index.sequence and (page.feed_id != index.feed or page.sequence < after):
            self._discard(self._catalog, "the archive was replaced")
        if self._catalog.index.sequence < after:
            return False
        # Another process's snapshot may have brought the index past this page.
        if page.sequence > self._catalog.index.sequence:
            changed = apply_changes(self._catalog.index, page, models, self._glossary)
            # The change can be searched before the time is spent to merge it.
            self._publish(changed)
            self._publish(changed.compacted())
        if page.caught_up:
            with self._changed:
                self._whole = True
                self._changed.notify_all()
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self._save()
        return True

    @contextmanager
    def _watching(self, request: WatchChangesRequest) -> Iterator[Iterator[WatchChangesResponse]]:
        stream = self._stream = self._host.peers.archive.WatchChanges(request)
        try:
            if self._host.stopping.is_set():
                stream.cancel()
            yield stream
        except ScotiError:
            if self._stream is stream and not self._host.stopping.is_set():
                raise
        finally:
            stream.cancel()

    def _hang_up(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            stream.cancel()

    def _hang_up_when_stopping(self) -> None:
        self._host.stopping.wait()
        self._hang_up()

    def _publish(self, index: Index) -> None:
        with self._changed:
            self._catalog = Catalog(index)
            self._changed.notify_all()

    def _save(self) -> None:
        with self._writing:
            catalog = self._catalog
            if _position(catalog.index) == self._saved:
                return
            try:
                self._publish(self._snapshot.save(catalog.index))
                self._saved = _position(self._catalog.index)
            except DamagedIndex as damage:
                self._discard(catalog, str(damage))
            except OSError as error:
                log.warning("The search index works, but cannot be saved: %s", error)
            self._saved_at = time.monotonic()

    def _discard(self, faulty: Catalog, cause: str) -> None:
        with self._writing:
            # Of several calls that meet the same damage, only the first starts the rebuild.
            if faulty is not self._catalog and not self._whole:
                return
            log.warning("Building the search index again: %s", cause)
            self._whole, self._saved = False, ("", 0)
            self._publish(Index())
            self._hang_up()
            self._snapshot.delete()


def _position(index: Index) -> tuple[str, int]:
    return index.feed, index.sequence
