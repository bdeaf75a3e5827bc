"""Starts rounds when they are due, and sees each through. Any replica may, but only one at once."""

import logging
import shutil
import tempfile
import threading
from itertools import count
from pathlib import Path

from scoti.errors import Conflict, Overloaded, ScotiError, TimedOut, Unavailable
from scoti.models.version import ModelVersion
from scoti.retraining.rounds.material import gather
from scoti.retraining.rounds.process import Job, run_in_subprocess
from scoti.retraining.rounds.records import Interrupted, Records, Round, State
from scoti.retraining.rounds.verdict import Verdict
from scoti.retraining.settings import RetrainingSettings
from scoti.retraining.versions import EventKind, Versions
from scoti.rpc.host import Host
from scoti.storage.claims import Claim, claim
from scoti.v1.archive_pb2 import GetArchiveStatusRequest, ListTaughtTermsRequest, ReadViewsRequest
from scoti.v1.image_pb2 import ImageViews

log = logging.getLogger(__name__)

WORK = "retraining"
# A round that takes its whole pod down, for want of memory say, must not do so for ever.
MOST_ATTEMPTS = 3
_PASSING = (Unavailable, Overloaded, TimedOut)
_RETRY_SECONDS = 30


class Runner:
    def __init__(self, host: Host, records: Records, versions: Versions) -> None:
        self.settings = RetrainingSettings()
        self._host, self._records, self._versions = host, records, versions

    def accepted_captions(self) -> int:
        status = self._host.peers.archive.GetArchiveStatus(GetArchiveStatusRequest())
        return int(status.accepted_captions)

    def next_round_at(self, newest: Round | None) -> int:
        return self.settings.next_round_at(newest.accepted_captions if newest else 0)

    def request(self, actor: str) -> Round:
        newest = self._records.newest()
        if newest is None or newest.is_over:
            accepted, archive = self.accepted_captions(), self._host.peers.archive
            if not (accepted or archive.ListTaughtTerms(ListTaughtTermsRequest()).terms):
                raise Conflict(
                    "There is nothing to learn from. Accept or import captions, or teach a term."
                )
            newest = self._records.start(newest, accepted, actor)
        if not self._host.long_running:
            # A command's services have no background jobs, so nothing else would run it.
            thread = threading.Thread(target=self._run_until_stopped, daemon=True)
            thread.start()
            self._host.on_stop(thread.join)
        return newest

    def start_if_due(self) -> None:
        newest = self._records.newest()
        if self.settings.retrain_automatically and (newest is None or newest.is_over):
            accepted = self.accepted_captions()
            if accepted >= self.next_round_at(newest):
                self._records.start(newest, accepted, requested_by="")

    def run_unfinished(self) -> None:
        """Returns at once if there is no such round, or if another process is running it."""
        newest = self._records.newest()
        if newest is None or newest.is_over:
            return
        try:
            with claim(self._host.database, WORK) as holder:
                if holder:
                    self._attempt(self._records.get(newest.number), holder)
        except Interrupted:
            log.info("Round %d was interrupted", newest.number)
        except _PASSING as error:
            log.warning("Round %d will be tried again: %s", newest.number, error)
            self._host.stopping.wait(_RETRY_SECONDS)

    def _run_until_stopped(self) -> None:
        while not self._host.stopping.is_set():
            self.run_unfinished()
            self._host.stopping.wait(0.2)

    def _attempt(self, round_: Round, holder: Claim) -> None:
        number, records = round_.number, self._records
        if round_.attempts >= MOST_ATTEMPTS:
            reason = f"Its service died {MOST_ATTEMPTS} times. Check that it has enough memory."
            return records.end(number, holder, State.FAILED, reason)
        records.update(number, holder, state=State.RUNNING, attempts=round_.attempts + 1)
        try:
            verdict = round_.verdict or self._train(number, holder)
            state, reason = self._decide(records.get(number), verdict, holder)
        except (Interrupted, *_PASSING) as error:
            # These are no fault of the round, so it keeps its attempts.
            waiting = {"step": str(error), "step_done": 0, "attempts": round_.attempts}
            records.update(number, holder, state=State.WAITING, **waiting)
            raise
        except Exception as error:
            if not isinstance(error, ScotiError | OSError):
                log.exception("Round %d failed", number)
            state, reason = State.FAILED, str(error)
        log.info("Round %d: %s. %s", number, state, reason)
        return records.end(number, holder, state, reason)

    def _train(self, number: int, holder: Claim) -> Verdict:
        def report(step: str, done: float) -> None:
            self._records.update(number, holder, step=step, step_done=done)

        parent, accepted = self._versions.open(self._versions.live()), self.accepted_captions()
        self._records.update(number, holder, parent=parent.name, accepted_captions=accepted)
        report("Listing captions", 0)
        cache = self._host.settings.data_folder() / "cache"
        drafts = cache / "rounds"
        # Whatever lies here was left by a round that was killed.
        shutil.rmtree(drafts, ignore_errors=True)
        drafts.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=drafts) as scratch:
            job = Job(
                name=self._free_name(number),
                parent=parent.folder,
                material=gather(self._host.peers, self.settings),
                glossary=self._host.settings.glossary,
                features=cache / "features",
                destination=Path(scratch, "version"),
            )
            verdict = run_in_subprocess(job, self._read_views, report, self._host.stopping)
            report("Storing the version", 0)
            version = ModelVersion.open(job.destination)
            self._versions.add(version, f"round {number}", EventKind.TRAINED)
        self._records.update(number, holder, version=job.name, verdict=verdict.model_dump_json())
        return verdict

    def _decide(self, round_: Round, verdict: Verdict, holder: Claim) -> tuple[State, str]:
        if not verdict.passed:
            return State.REJECTED, verdict.reason
        self._records.update(round_.number, holder, step="Going live", step_done=0)
        try:
            self._versions.promote(
                round_.version, f"round {round_.number}", only_over=round_.parent
            )
        except Conflict as error:
            return State.REJECTED, f"It passed its checks, but {error}"
        return State.PROMOTED, verdict.reason

    def _free_name(self, number: int) -> str:
        """The first can be taken by a version from another archive, or by a killed attempt."""
        names = (f"round-{number}{f'.{n}' if n > 1 else ''}" for n in count(1))
        return next(name for name in names if not self._versions.has(name))

    def _read_views(self, image_id: str) -> ImageViews:
        views: ImageViews = self._host.peers.archive.ReadViews(ReadViewsRequest(id=image_id)).views
        return views
