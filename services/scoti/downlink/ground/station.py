"""Runs passes, one at a time among all replicas."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import cast

from sqlalchemy import select

from scoti.downlink.ground import pass_log
from scoti.downlink.ground.collector import Collector
from scoti.downlink.ground.commander import active_tasks
from scoti.downlink.ground.link import Link
from scoti.downlink.ground.receiver import Receiver
from scoti.downlink.ground.tables import images, link, passes
from scoti.downlink.messages import policy_from, task_message
from scoti.downlink.settings import DownlinkSettings
from scoti.downlink.tasks import Task
from scoti.errors import BadInput, Conflict, ScotiError, Unavailable
from scoti.rpc.channel import Replies
from scoti.rpc.host import Host
from scoti.storage.claims import Claim, claim, claims
from scoti.v1.archive_pb2 import ListTaughtTermsRequest
from scoti.v1.downlink_pb2 import Pass, StartPassRequest
from scoti.v1.onboard_pb2 import TransmitRequest, TransmitResponse

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.2
_LEAST_RATE = 100
_MAX_WANTED = 10_000


class Station:
    def __init__(self, host: Host, way: Link, collector: Collector) -> None:
        self._host = host
        self._database = host.database
        self._link = way
        self._collector = collector
        self._takeover_seconds = DownlinkSettings().pass_takeover_seconds
        self._running: threading.Thread | None = None
        host.on_stop(lambda: self._running.join(timeout=30) if self._running else None)

    @contextmanager
    def between_passes(self) -> Iterator[Claim]:
        with claim(self._database, "the downlink pass", self._takeover_seconds) as held:
            if held is None:
                raise Conflict("A pass is running. Wait for it to end, or cut it.")
            yield held

    def start(self, request: StartPassRequest) -> Pass:
        policy = policy_from(request.policy)
        if request.bits_per_second and request.bits_per_second < _LEAST_RATE:
            raise BadInput(f"The link's rate must be at least {_LEAST_RATE} bits a second, or 0.")
        self._link.rover()
        with ExitStack() as stack:
            held = stack.enter_context(self.between_passes())
            with self._database.write() as connection:
                number = pass_log.open_pass(connection, held.holder, policy)
            arguments = (stack.pop_all(), held, number, request)
        self._running = threading.Thread(target=self._run, args=arguments, daemon=True)
        self._running.start()
        return self.get(number)

    def get(self, number: int) -> Pass:
        with self._database.read() as connection:
            return pass_log.get_pass(connection, number)

    def watch(self, number: int, listening: Callable[[], bool]) -> Iterator[Pass]:
        yield (latest := self.get(number))
        while latest.state == Pass.STATE_RUNNING and listening():
            if self._host.stopping.wait(_LOOK_SECONDS):
                raise Unavailable("The downlink service is stopping.")
            if (now := self.get(number)) != latest:
                yield (latest := now)

    def cut(self, number: int) -> None:
        with self._database.write() as connection:
            pass_log.get_pass(connection, number)
            its = passes.update().where(passes.c.number == number)
            connection.execute(its.values(cut_wanted=True))

    def _run(self, holding: ExitStack, held: Claim, number: int, asked: StartPassRequest) -> None:
        notes: list[str] = []
        complete = False
        with holding:
            try:
                self._receive(held, number, asked, notes)
                complete = True
                self._link.hear()
            except ScotiError as error:
                notes.append(str(error))
            except Exception:
                log.exception("Pass %s failed", number)
                notes.append("The ground station failed. Its log has the cause.")
            try:
                self._collector.archive()
            except ScotiError as error:
                notes.append(f"The images are safe, and will be archived later: {error}")
            with self._database.write() as connection:
                its = passes.update().where(passes.c.number == number)
                connection.execute(its.values(complete=complete, notes=notes))
                # Whoever sees that this pass is over can start the next at once.
                connection.execute(claims.delete().where(held.row))

    def _receive(self, held: Claim, number: int, asked: StartPassRequest, notes: list[str]) -> None:
        rover = self._link.contact()
        self._collector.confirm(rover, self._link.patience)
        tasks, request = self._uplink(asked)
        receiver = Receiver(self._database, held, number, tasks)
        try:
            for part in self._listen(cast(Replies, rover.Transmit(request)), number):
                if receiver.take(part):
                    self._collector.confirm(rover, self._link.patience)
        finally:
            notes += receiver.notes

    def _uplink(self, asked: StartPassRequest) -> tuple[Mapping[int, Task], TransmitRequest]:
        taught = self._host.peers.archive.ListTaughtTerms(ListTaughtTermsRequest()).terms
        for term in taught:
            term.ClearField("examples")
        wanted = select(images.c.number, images.c.received_bits).where(images.c.wanted)
        wanted = wanted.order_by(images.c.received_bits.desc(), images.c.number).limit(_MAX_WANTED)
        with self._database.read() as connection:
            tasks, known = active_tasks(connection), connection.execute(select(link)).one()
            return tasks, TransmitRequest(
                policy=asked.policy,
                tasks=[
                    TransmitRequest.Task(task=task_message(task), delivered=task.delivered)
                    for task in tasks.values()
                ],
                taught_terms=taught,
                wanted=[
                    TransmitRequest.Wanted(number=number, bytes_held=bits // 8)
                    for number, bits in connection.execute(wanted)
                ],
                captions_through=known.captions_through,
                thumbnails_through=known.thumbnails_through if asked.thumbnails else None,
                novelty_owed_bits=pass_log.novelty_owed(connection),
                bits_per_second=asked.bits_per_second,
            )

    def _listen(self, replies: Replies, number: int) -> Iterator[TransmitResponse]:
        """The rover's parts, until the link goes silent or somebody cuts it."""
        over, heard, cause = threading.Event(), time.monotonic(), ""

        def watch() -> None:
            nonlocal cause
            while not cause and not over.wait(_LOOK_SECONDS):
                with suppress(Unavailable):
                    cause = self._cause_to_cut(number, time.monotonic() - heard)
            replies.cancel()

        threading.Thread(target=watch, daemon=True).start()
        try:
            for part in replies:
                yield part
                heard = time.monotonic()
        except ScotiError as error:
            raise Unavailable(cause or f"The link was lost: {error}") from error
        finally:
            over.set()

    def _cause_to_cut(self, number: int, silence: float) -> str:
        if self._host.stopping.is_set():
            return "The ground station was stopped."
        if silence > self._link.patience:
            return f"Nothing came down for {self._link.patience:g} seconds."
        with self._database.read() as connection:
            wanted = connection.scalar(select(passes.c.cut_wanted).where(passes.c.number == number))
        return "The link was cut on request." if wanted else ""
