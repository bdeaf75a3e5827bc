"""The real onboard service, as a child process that starts on first use."""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from scoti.client import Client
from scoti.errors import Unavailable
from scoti.rpc.callers import owner_token
from scoti.settings import Settings

FOLDER = "rover"
# It shares no database, store, token or port with the ground.
_PASSED_ON = {"SCOTI_ENCODER_FOLDER", "SCOTI_DEVICE", "SCOTI_PRECISION"}
_STOP_SECONDS = 10


class SimulatedRover:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = settings.data / FOLDER
        self._running: tuple[subprocess.Popen[str], Client] | None = None
        self._lock = threading.RLock()

    def client(self) -> Client:
        """Starts the rover, or starts it again if it has died."""
        with self._lock:
            if self._running is None or self._running[0].poll() is not None:
                self.stop()
                self._running = self._start()
            return self._running[1]

    def stop(self) -> None:
        with self._lock:
            if self._running:
                (process, client), self._running = self._running, None
                client.close()
                try:
                    process.communicate(timeout=_STOP_SECONDS)
                except subprocess.TimeoutExpired:
                    process.kill()
                    process.wait()

    @contextmanager
    def erased(self) -> Iterator[None]:
        """Nothing starts a new rover until the block ends."""
        with self._lock:
            self.stop()
            shutil.rmtree(self._folder, ignore_errors=True)
            yield

    def _start(self) -> tuple[subprocess.Popen[str], Client]:
        environment = {
            name: value
            for name, value in os.environ.items()
            if name.upper() in _PASSED_ON or not name.upper().startswith("SCOTI_")
        }
        environment |= {"SCOTI_DATA": str(self._folder), "HF_HUB_OFFLINE": "1"}
        environment["SCOTI_GLOSSARY"] = str(self._settings.glossary or "")
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "scoti.downlink.onboard"],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            # Ctrl-C is for the ground, which then stops the rover in its turn.
            start_new_session=True,
        )
        if not (address := process.stdout.readline().strip() if process.stdout else ""):
            process.communicate()
            raise Unavailable("The simulated rover did not start. The server's log says why.")
        token, in_process = owner_token(self._folder), {"onboard": address}
        return process, Client(token=token, settings=self._settings, in_process=in_process)
