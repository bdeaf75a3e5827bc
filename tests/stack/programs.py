"""Finds the programs that `.ci/install-stack` installs, and runs them on loopback."""

import os
import random
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.waiting import wait_until

ROOT = Path(__file__).resolve().parents[2]
INSTALLED = Path(os.environ.get("STACK_PROGRAMS") or Path.home() / ".cache" / "scoti-stack")

_given_ports = set()


def program(name):
    folders = [INSTALLED / "conda" / "bin", *sorted(Path("/usr/lib/postgresql").glob("*/bin"))]
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    return found or pytest.fail(f"{name} is not installed. Run .ci/install-stack.")


def free_port():
    """From below the range that the kernel hands out, so that no connection takes it meanwhile."""
    while True:
        port = random.SystemRandom().randrange(15_000, 32_000)
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            if port not in _given_ports:
                _given_ports.add(port)
                return port


class Process:
    """A server with its output in a file, and its children in a group of their own."""

    def __init__(self, command, log, **options):
        self.log = log
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **options,
            )
        self.pid = self._process.pid

    def wait_until(self, condition, what):
        def alive_and_met():
            assert self._process.poll() is None, f"{self.log.name} ended:\n{self.last_words()}"
            return condition()

        try:
            return wait_until(alive_and_met, what)
        except AssertionError as failure:
            failure.add_note(self.last_words())
            raise

    def last_words(self):
        return self.log.read_text(errors="replace")[-4000:]

    def private_bytes(self):
        """The memory of it and its children that the kernel cannot drop and read again."""
        with suppress(psutil.NoSuchProcess):
            family = [parent := psutil.Process(self.pid), *parent.children(recursive=True)]
            return sum(m.rss - m.shared for m in (member.memory_info() for member in family))
        return 0

    def wait(self):
        return self._process.wait(timeout=180)

    def stop(self, how=signal.SIGTERM):
        self._process.send_signal(how)
        return self.wait()

    def kill(self):
        if self._process.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
            self.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
