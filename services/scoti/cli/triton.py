"""`scoti triton` and `scoti triton publish`."""

import signal
import tempfile
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scoti.cli.connect import Data, load_settings
from scoti.cli.console import note
from scoti.errors import Unavailable

if TYPE_CHECKING:
    from scoti.captioning.triton.publisher import Publisher

app = typer.Typer()
triton = typer.Typer()
app.add_typer(triton, name="triton")

_POLL_SECONDS = 0.5


@triton.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    listen: Annotated[str, typer.Option(metavar="HOST:PORT")] = "127.0.0.1:8001",
    data: Data = None,
) -> None:
    """Run NVIDIA Triton on this machine, with the model versions that captioning asks for."""
    if context.invoked_subcommand:
        return
    from scoti.captioning.triton.local import run_triton

    stopping = _stop_on_signals()
    with tempfile.TemporaryDirectory(prefix="scoti-triton-") as folder:
        publisher = _publisher(data, Path(folder))
        with run_triton(publisher.repository, listen) as server:
            note(f"Starting Triton. To use it, set SCOTI_TRITON_ADDRESS={listen}. Ctrl-C stops it.")
            while not stopping.wait(_POLL_SECONDS):
                if server.poll() is not None:
                    raise Unavailable(f"Triton ended with status {server.returncode}. See above.")
                _synchronise(publisher)


@triton.command()
def publish(
    folder: Annotated[Path, typer.Argument(help="Triton is to poll FOLDER/repository.")],
    once: Annotated[bool, typer.Option("--once", help="End after the first pass.")] = False,
    data: Data = None,
) -> None:
    """Keep a Triton server's model repository up to date, as a pod's sidecar does."""
    from scoti.rpc.logs import log_as_json

    log_as_json()
    publisher = _publisher(data, folder)
    if once:
        publisher.synchronise()
        if not any(publisher.repository.iterdir()):
            raise Unavailable("No version could be published. The log above has the cause.")
        return
    stopping = _stop_on_signals()
    while not stopping.wait(_POLL_SECONDS):
        _synchronise(publisher)


def _publisher(data: Path | None, folder: Path) -> "Publisher":
    from scoti.captioning.settings import CaptioningSettings
    from scoti.captioning.triton.publisher import Publisher
    from scoti.storage.model_store import ModelStore
    from scoti.storage.store import open_store

    store = open_store(load_settings(data))
    return Publisher(store, ModelStore(store, folder / "versions"), folder, CaptioningSettings())


def _synchronise(publisher: "Publisher") -> None:
    import logging

    try:
        publisher.synchronise()
    except Unavailable as error:
        logging.getLogger(__name__).warning("Publishing will try again: %s", error)


def _stop_on_signals() -> threading.Event:
    stopping = threading.Event()
    for kind in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(kind, lambda *_: stopping.set())
    return stopping
