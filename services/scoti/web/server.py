"""Serves the web app in a thread of this process."""

import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from scoti.client import Client
from scoti.errors import BadInput, Unavailable
from scoti.rpc.addresses import check_listening_is_safe, split_address
from scoti.settings import Settings
from scoti.web.app import build_app
from scoti.web.settings import WebSettings
from scoti.web.shield import Shield

_EVERYWHERE = ("0.0.0.0", "::")


@contextmanager
def serve_web(settings: Settings, client: Client) -> Iterator[str]:
    """Serves on `settings.web_listen` until the block ends, and gives the app's URL."""
    check_listening_is_safe(settings.web_listen, settings)
    hosts = [split_address(settings.web_listen)[0], *WebSettings().host_names()]
    config = uvicorn.Config(
        # Outside the app, so that it covers the page for an unexpected error too.
        Shield(build_app(settings, client), hosts),
        ssl_certfile=settings.tls_certificate,
        ssl_keyfile=settings.tls_key,
        # An access log would hold the codes of sign-in links.
        access_log=False,
        log_config=None,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=10,
    )
    try:
        config.load()
    except (FileNotFoundError, ssl.SSLError) as error:
        raise BadInput(
            f"{settings.tls_certificate} and {settings.tls_key} must be a certificate and its "
            f"key, as PEM files. ({error})"
        ) from None
    server = uvicorn.Server(config)
    with _listen(settings.web_listen) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
        url = _url(listener, settings)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def _listen(address: str) -> socket.socket:
    host, port = split_address(address)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise Unavailable(
            f"The web app cannot listen on {address}: {error.strerror}. "
            "Stop what listens there, or choose another address with SCOTI_WEB_LISTEN."
        ) from None
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket, settings: Settings) -> str:
    host = split_address(settings.web_listen)[0]
    host = "localhost" if host in _EVERYWHERE else f"[{host}]" if ":" in host else host
    scheme = "https" if settings.tls_certificate else "http"
    return f"{scheme}://{host}:{listener.getsockname()[1]}"
