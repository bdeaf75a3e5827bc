"""Runs services in this process: one as a pod does, all for `scoti up`, or a few for a command."""

import importlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import Enum, auto

from scoti.client import Client
from scoti.errors import BadInput, NotSignedIn
from scoti.rpc.addresses import split_address
from scoti.rpc.callers import OWNER, SERVICE, Caller, Role, owner_token
from scoti.rpc.host import Host
from scoti.rpc.server import Server
from scoti.rpc.tokens import token_verifier
from scoti.settings import Settings

# Each module has `open_service(host: Host)`, which gives its servicer.
SERVICES = {
    "accounts": "scoti.accounts.service",
    "archive": "scoti.archive.service",
    "captioning": "scoti.captioning.service",
    "scoring": "scoti.scoring.service",
    "annotation": "scoti.annotation.service",
    "retraining": "scoti.retraining.service",
    "downlink": "scoti.downlink.service",
    "onboard": "scoti.downlink.onboard.service",
}
GROUND_SERVICES = [name for name in SERVICES if name != "onboard"]

_MIN_TOKEN_LENGTH = 16


class Mode(Enum):
    COMMAND = auto()  # on a private port, with no background jobs
    UP = auto()  # on the port in the settings, for as long as it is let run
    REPLICA = auto()  # the same, but it shares SCOTI_TOKEN with services in other processes


@dataclass(frozen=True)
class Running:
    address: str
    # Calls with the process's own token.
    client: Client


@contextmanager
def host_services(
    names: Sequence[str],
    settings: Settings,
    mode: Mode = Mode.COMMAND,
    stopping: threading.Event | None = None,
) -> Iterator[Running]:
    """Serves until the block ends. Setting `stopping` ends a start that waits for others."""
    token, own = _own_identity(settings, mode)

    def ask_accounts(unknown: str) -> Caller:
        from scoti.v1.accounts_pb2 import VerifyTokenRequest

        if not peers.reaches("accounts"):
            raise NotSignedIn("The token is not this server's.")
        account = peers.accounts.VerifyToken(VerifyTokenRequest(token=unknown))
        return Caller(account.name, Role(account.role))

    verify = token_verifier(token, own, ask_accounts)
    server = Server(settings, verify, replicated=mode is Mode.REPLICA)
    address = private = server.listen_privately()
    peers = Client(token=token, settings=settings, in_process=dict.fromkeys(names, private))
    host = Host(settings, peers, long_running=mode is not Mode.COMMAND)
    host.stopping = stopping or host.stopping
    with ExitStack() as stack:
        stack.callback(peers.close)
        stack.callback(host.close)
        stack.callback(server.stop)
        stack.callback(host.finish_jobs)
        if host.long_running:
            address = server.listen()
            stack.enter_context(serve_metrics(settings))
        modules = {name: importlib.import_module(SERVICES[name]) for name in names}
        server.start({name: module.open_service(host) for name, module in modules.items()})
        host.start()
        server.mark_ready()
        yield Running(address, peers)


@contextmanager
def serve_metrics(settings: Settings) -> Iterator[None]:
    with ExitStack() as stack:
        if settings.metrics_listen:
            from prometheus_client import start_http_server

            host, port = split_address(settings.metrics_listen)
            server, _ = start_http_server(port, host)
            stack.callback(server.server_close)
            stack.callback(server.shutdown)
        yield


def _own_identity(settings: Settings, mode: Mode) -> tuple[str, Caller]:
    # On a laptop, SCOTI_TOKEN is somebody's token for another server, and must open nothing here.
    if mode is not Mode.REPLICA or settings.token is None:
        return owner_token(settings.data_folder()), OWNER
    token = settings.token.get_secret_value().strip()
    if len(token) < _MIN_TOKEN_LENGTH:
        raise BadInput(f"SCOTI_TOKEN is too easy to guess. Use {_MIN_TOKEN_LENGTH} characters.")
    return token, SERVICE
