"""What a service is given by the process that runs it."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from scoti.errors import Overloaded, ScotiError, TimedOut, Unavailable
from scoti.settings import Settings

if TYPE_CHECKING:
    from scoti.client import Client
    from scoti.storage.database import Database
    from scoti.storage.model_store import ModelStore
    from scoti.storage.store import Store

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0


class Host:
    def __init__(self, settings: Settings, peers: Client, *, long_running: bool) -> None:
        self.settings = settings
        # Other services, called with this deployment's own token.
        self.peers = peers
        # False when one command started the services, and will stop them at once.
        self.long_running = long_running
        # Streams and jobs that could last end when this is set.
        self.stopping = threading.Event()
        self._preparations: list[Callable[[], object]] = []
        self._jobs: list[threading.Thread] = []
        self._closing = ExitStack()

    @cached_property
    def database(self) -> Database:
        from scoti.storage.database import open_database

        database = open_database(self.settings)
        self.on_stop(database.close)
        return database

    @cached_property
    def store(self) -> Store:
        from scoti.storage.store import open_store

        return open_store(self.settings)

    @cached_property
    def models(self) -> ModelStore:
        from scoti.storage.model_store import ModelStore

        return ModelStore(self.store, self.settings.model_cache())

    def on_start(self, prepare: Callable[[], object]) -> None:
        """Runs once other services can be called, and before this one says that it is ready."""
        self._preparations.append(prepare)

    def on_stop(self, close: Callable[[], object]) -> None:
        """Runs after the last call and job have ended."""
        self._closing.callback(close)

    def every(self, seconds: float, job: Callable[[], object]) -> None:
        """Runs a job again and again in a long-running process, with a pause between runs."""
        if self.long_running:
            self._jobs.append(
                threading.Thread(target=self._repeat, args=(seconds, job), daemon=True)
            )

    def start(self) -> None:
        for prepare in self._preparations:
            self._prepare(prepare)
        for job in self._jobs:
            job.start()

    def finish_jobs(self) -> None:
        self.stopping.set()
        for job in self._jobs:
            if job.is_alive():
                job.join(timeout=10)

    def close(self) -> None:
        self._closing.close()

    def _prepare(self, prepare: Callable[[], object]) -> None:
        # Pods start in any order, so one waits for those that it needs.
        while not self.stopping.is_set():
            try:
                prepare()
                return
            except (Unavailable, Overloaded, TimedOut) as error:
                if not self.long_running:
                    raise
                log.warning("Waiting to start: %s", error)
                self.stopping.wait(_RETRY_SECONDS)

    def _repeat(self, seconds: float, job: Callable[[], object]) -> None:
        while not self.stopping.is_set():
            pause = max(seconds, _RETRY_SECONDS)
            try:
                job()
                pause = seconds
            except ScotiError as error:
                if not self.stopping.is_set():
                    log.warning("A background job will try again: %s", error)
            except Exception:
                log.exception("A background job failed, and will try again")
            self.stopping.wait(pause)
