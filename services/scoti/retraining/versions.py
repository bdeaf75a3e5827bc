"""The stored model versions, and the history of which one is live."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum, auto

from sqlalchemy import select

from scoti.client import Client
from scoti.errors import Conflict, Overloaded
from scoti.models.version import ENCODER_FOLDER, STARTER, ModelVersion
from scoti.retraining.tables import version_events
from scoti.storage.claims import claim
from scoti.storage.database import Database
from scoti.storage.model_store import ModelStore
from scoti.v1.archive_pb2 import GetLiveModelRequest, SetLiveModelRequest

# Captioning loads a version before it goes live, which may mean a download and an export.
_SWAP_DEADLINE_SECONDS = 1800


class EventKind(StrEnum):
    ADDED = auto()
    PROMOTED = auto()
    ROLLED_BACK = auto()
    TRAINED = auto()


@dataclass(frozen=True)
class Event:
    kind: str
    version: str
    replaced: str
    actor: str
    time: float


class Versions:
    def __init__(self, database: Database, store: ModelStore, peers: Client) -> None:
        self._database, self._store, self._peers = database, store, peers

    def live(self) -> str:
        return str(self._peers.archive.GetLiveModel(GetLiveModelRequest()).version)

    def open(self, name: str) -> ModelVersion:
        return self._store.open(name)

    def has(self, name: str) -> bool:
        return self._store.has(name) or name == ModelVersion.open(STARTER).name

    def newest_first(self) -> list[ModelVersion]:
        arrivals = {
            event.version: event.time
            for event in self.history()
            if event.kind in (EventKind.ADDED, EventKind.TRAINED)
        }
        names = sorted({*self._store.names(), ModelVersion.open(STARTER).name})
        return [self.open(name) for name in sorted(names, key=lambda n: -arrivals.get(n, 0))]

    def history(self) -> list[Event]:
        """Oldest first."""
        query = select(version_events).order_by(version_events.c.number)
        with self._database.read() as connection:
            return [Event(*row[1:]) for row in connection.execute(query)]

    def add(self, version: ModelVersion, actor: str, kind: EventKind = EventKind.ADDED) -> None:
        with self._alone():
            known = self.has(version.name)
            if known and self.open(version.name).digest != version.digest:
                raise Conflict(
                    f"Another model version is named {version.name}. "
                    'Change "name" in the new one\'s version.json.'
                )
            if not known or (version.folder / ENCODER_FOLDER).exists():
                self._store.put(version)
            if not known:
                self._record(kind, version.name, "", actor)

    def promote(self, name: str, actor: str, *, only_over: str | None = None) -> None:
        """With `only_over`, raises Conflict if some other version has gone live meanwhile."""
        self.open(name)
        with self._alone():
            live = self.live()
            if live == name:
                return
            if only_over not in (None, live):
                raise Conflict(f"{live} went live in place of {only_over} meanwhile.")
            self._swap(EventKind.PROMOTED, name, live, actor)

    def roll_back(self, actor: str) -> str:
        with self._alone():
            live = self.live()
            previous = self.previous(live)
            if not previous:
                raise Conflict(
                    f"No version was live before {live}. Choose one with `scoti models promote`."
                )
            self._swap(EventKind.ROLLED_BACK, previous, live, actor)
        return previous

    def previous(self, live: str) -> str:
        """The version that a rollback goes to, or nothing."""
        standing: list[Event] = []
        for event in self.history():
            if event.kind == EventKind.PROMOTED:
                standing.append(event)
            elif event.kind == EventKind.ROLLED_BACK and standing:
                standing.pop()
        if not standing:
            return ""
        # They differ if a process died between a swap and its record.
        return standing[-1].replaced if standing[-1].version == live else standing[-1].version

    def _swap(self, kind: EventKind, name: str, live: str, actor: str) -> None:
        # A later release ships another starter, and this one must stay within reach.
        for kept in (live, name):
            if not self._store.has(kept):
                self._store.put(self.open(kept))
        request = SetLiveModelRequest(version=name)
        self._peers.archive.SetLiveModel(request, timeout=_SWAP_DEADLINE_SECONDS)
        self._record(kind, name, live, actor)

    def _record(self, kind: EventKind, version: str, replaced: str, actor: str) -> None:
        event = Event(kind, version, replaced, actor, time.time())
        with self._database.write() as connection:
            connection.execute(version_events.insert().values(vars(event)))

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with claim(self._database, "model versions") as mine:
            if not mine:
                raise Overloaded("The model versions are being changed. Try again in a minute.")
            yield
