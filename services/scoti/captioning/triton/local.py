"""Triton on this machine, as a child process."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scoti.captioning.triton.wheel import server_command
from scoti.errors import BadInput
from scoti.rpc.addresses import is_loopback, split_address


@contextmanager
def run_triton(repository: Path, listen: str) -> Iterator["subprocess.Popen[bytes]"]:
    """Takes the `tritonserver` on PATH, as in NVIDIA's container, or else the one in its wheel."""
    if not is_loopback(listen):
        raise BadInput(f"{listen}: Triton checks no token, so keep it on 127.0.0.1.")
    host, port = split_address(listen)
    installed = shutil.which("tritonserver")
    command, environment = ([installed], {}) if installed else server_command()
    options = [
        f"--model-repository={repository}",
        "--model-control-mode=poll",
        "--repository-poll-secs=1",
        f"--grpc-address={host}",
        f"--grpc-port={port}",
        "--allow-http=false",
        "--allow-metrics=false",
        "--log-info=false",
    ]
    # In a session of its own, so that Ctrl-C does not kill its backends before it has stopped.
    with subprocess.Popen(
        [*command, *options], env=os.environ | environment, start_new_session=True
    ) as server:
        try:
            yield server
        finally:
            server.terminate()
