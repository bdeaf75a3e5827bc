"""Servers on loopback that last as long as a load test."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

SCOTI = [sys.executable, "-m", "scoti"]

_START_SECONDS = 600


@contextmanager
def scoti_server(*command: str, environment: Mapping[str, str]) -> Iterator[str]:
    """Runs a command that takes --listen, and gives its address once it accepts connections."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"127.0.0.1:{port}"
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            [*SCOTI, *command, "--listen", address],
            env=os.environ | environment,
            stdout=log,
            stderr=log,
        ) as server,
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _accepts(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"`scoti {command[0]}` did not start:\n{log.read()}")
                time.sleep(0.1)
            yield address
        finally:
            server.terminate()


def _accepts(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
