"""What holds for every request: the Host check, and headers that confine the browser."""

import re
import secrets
from collections.abc import Sequence

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scoti.rpc.callers import request_id

HEALTH_PATH = "/healthz"
LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
_WRONG_HOST = "SCOTI does not answer to this host name. An operator can add it to SCOTI_WEB_HOSTS."


def host_name(headers: Headers) -> str:
    return re.sub(r":\d+$", "", headers.get("host", "")).strip("[]").lower()


class Shield:
    def __init__(self, app: ASGIApp, hosts: Sequence[str]) -> None:
        self._app = app
        self._hosts = {*LOCAL_HOSTS, *hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                headers["X-Request-Id"] = request_id.get()
            await send(message)

        request_id.set(secrets.token_hex(8))
        # A kubelet's probe names the pod's address, which nobody can list beforehand.
        known = host_name(Headers(scope=scope)) in self._hosts or scope["path"] == HEALTH_PATH
        app = self._app if known else PlainTextResponse(_WRONG_HOST, status_code=400)
        await app(scope, receive, send_with_headers)
