"""`scoti up`, `scoti serve` and `scoti migrate`."""

import shlex
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from scoti.cli.archive import Exclude, add_with_progress
from scoti.cli.connect import Data, load_settings
from scoti.cli.console import note
from scoti.errors import BadInput, ScotiError

if TYPE_CHECKING:
    from scoti.client import Client
    from scoti.settings import Settings

app = typer.Typer()

Listen = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="For the API. Default: 127.0.0.1:50051.")
]
WebListen = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="For the web app. Default: 127.0.0.1:8000.")
]


@app.command()
def up(
    paths: Annotated[list[str] | None, typer.Argument(help="Images to add meanwhile.")] = None,
    exclude: Exclude = None,
    listen: Listen = None,
    web_listen: WebListen = None,
    data: Data = None,
) -> None:
    """Run every service and the web app, until Ctrl-C."""
    with everything_up(load_settings(data, listen=listen, web_listen=web_listen)) as client:
        try:
            if paths:
                add_with_progress(client, paths, exclude or [])
        except ScotiError as error:
            note(f"scoti: {error}")


@contextmanager
def everything_up(settings: "Settings") -> Iterator["Client"]:
    """Starts everything and says where it is. After the block, serves until told to stop."""
    from scoti.hosting import GROUND_SERVICES, Mode, host_services
    from scoti.v1.accounts_pb2 import CreateFirstLinkRequest, ListAccountsRequest
    from scoti.web.server import serve_web

    with (
        _until_stopped(),
        host_services(GROUND_SERVICES, settings, Mode.UP) as running,
        serve_web(settings, running.client) as url,
    ):
        note(f"SCOTI is up. Ctrl-C stops it.\n  Web app   {url}\n  gRPC API  {running.address}")
        # Output that is not a terminal may be a log, which must hold no secret.
        accounts = running.client.accounts
        if sys.stderr.isatty():
            first = accounts.CreateFirstLink(CreateFirstLinkRequest())
            if first.HasField("link"):
                note(f"  Sign in   {url}{first.link.path} (works once)")
        elif not accounts.ListAccounts(ListAccountsRequest()).accounts:
            add_admin = (
                f"scoti users add NAME --role admin --data {shlex.quote(str(settings.data))}"
            )
            note(f"  Sign in   with the link that this prints: {add_admin}")
        yield running.client
        threading.Event().wait()


@contextmanager
def _until_stopped() -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        note("Stopped.")


@app.command()
def serve(
    service: Annotated[
        str,
        typer.Argument(
            help="accounts, annotation, archive, captioning, downlink, onboard, retraining, "
            "scoring or web."
        ),
    ],
    listen: Annotated[str | None, typer.Option(metavar="HOST:PORT")] = None,
    data: Data = None,
) -> None:
    """Run one service, as a pod runs it. Its settings come from SCOTI_* variables."""
    from scoti.hosting import SERVICES, Mode, host_services
    from scoti.rpc.logs import log_as_json

    if service not in (*SERVICES, "web"):
        raise BadInput(f"There is no service {service!r}. Choose from {', '.join(SERVICES)}, web.")
    log_as_json()
    stopping = threading.Event()
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, lambda *_: stopping.set())
    if service == "web":
        _serve_web(load_settings(data, web_listen=listen), stopping)
        return
    settings = load_settings(data, listen=listen)
    with host_services([service], settings, Mode.REPLICA, stopping) as running:
        _serve_until(stopping, service, running.address)


def _serve_web(settings: "Settings", stopping: threading.Event) -> None:
    from scoti.client import Client
    from scoti.hosting import serve_metrics
    from scoti.web.server import serve_web

    with (
        Client(settings=settings) as client,
        serve_metrics(settings),
        serve_web(settings, client) as url,
    ):
        _serve_until(stopping, "web", url)


def _serve_until(stopping: threading.Event, service: str, address: str) -> None:
    import logging

    logging.getLogger(__name__).info("serving", extra={"service": service, "address": address})
    stopping.wait()


@app.command()
def migrate(data: Data = None) -> None:
    """Bring the database up to this release. Every service does this too when it starts."""
    from scoti.storage.database import open_database

    open_database(load_settings(data)).close()
    note("The database is up to date.")
