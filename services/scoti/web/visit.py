"""One request: who makes it, the client that calls as them, and the ways to answer."""

import hmac
import itertools
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse, StreamingResponse

from scoti.client import Client
from scoti.errors import Forbidden, NotSignedIn
from scoti.rpc.callers import NOBODY, Caller, Role
from scoti.v1.accounts_pb2 import GetAccountRequest, Session
from scoti.web.rendering import render
from scoti.web.shield import LOCAL_HOSTS, host_name

_NOTICE_COOKIE = "scoti_notice"
_MAX_NOTICE_CHARACTERS = 300
_YEAR = 365 * 86_400


@dataclass(frozen=True)
class Visitor:
    request: Request
    user: Caller
    # Calls with the user's own token, so the services decide what they may do.
    client: Client
    # Empty outside a session: a token in a header is not sent by the browser on its own.
    csrf_token: str = ""
    secure: bool = False

    @property
    def signed_in(self) -> bool:
        return self.user.role > Role.NOBODY

    def may(self, role: str) -> bool:
        return self.user.role >= Role[role.upper()]

    def page(self, template: str, /, status: int = 200, **context: object) -> Response:
        notice = unquote(self.request.cookies.get(_NOTICE_COOKIE, ""))
        response = HTMLResponse(render(template, visit=self, notice=notice, **context), status)
        if notice:
            response.delete_cookie(_NOTICE_COOKIE)
        return response

    def redirect(self, path: str, notice: str = "") -> Response:
        """Leads to a page of this app, which shows the notice once."""
        own = path.startswith("/") and path[1:2] not in ("/", "\\") and path.isprintable()
        response = RedirectResponse(path if own else "/", status_code=303)
        if notice:
            self._set(response, _NOTICE_COOKIE, quote(notice[:_MAX_NOTICE_CHARACTERS]), 60)
        return response

    def download(self, name: str, chunks: Iterable[bytes], media_type: str) -> Response:
        # Taking the first piece now lets a refusal become an error page, not a broken file.
        rest = iter(chunks)
        pieces = itertools.chain([next(rest, b"")], rest)
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
        return StreamingResponse(pieces, media_type=media_type, headers=headers)

    @property
    def session_token(self) -> str:
        return self.request.cookies.get(_session_cookie(self.request), "")

    @property
    def device(self) -> str:
        """Shows that this browser has signed in before, so that others' guesses cannot block it."""
        return self.request.cookies.get(f"{_session_cookie(self.request)}_device", "")

    def start_session(self, response: Response, session: Session) -> Response:
        seconds = session.expire_time.seconds - int(time.time())
        self._set(response, _session_cookie(self.request), session.token, seconds)
        self._set(response, f"{_session_cookie(self.request)}_device", session.device, _YEAR)
        return response

    def end_session(self, response: Response) -> Response:
        self._set(response, _session_cookie(self.request), "", 0)
        return response

    def secret_page(self, template: str, /, **context: object) -> Response:
        """A page that the browser must not keep."""
        response = self.page(template, status=200, **context)
        response.headers["Cache-Control"] = "no-store"
        return response

    def _set(self, response: Response, name: str, value: str, seconds: int) -> None:
        response.set_cookie(name, value, seconds, secure=self.secure, httponly=True, samesite="lax")


class Door:
    """Tells who makes a request, from its session cookie or its API token."""

    def __init__(self, client: Client, *, behind_tls: bool) -> None:
        self._client = client
        self._behind_tls = behind_tls

    def open(self, request: Request) -> Visitor:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        bearer = bearer if scheme.lower() == "bearer" else ""
        token = bearer or request.cookies.get(_session_cookie(request), "")
        if not token:
            return self.stranger(request)
        client = self._client.acting_as(token)
        try:
            account = client.accounts.GetAccount(GetAccountRequest()).account
        except NotSignedIn:
            return self.stranger(request)
        user = Caller(account.name, Role(account.role))
        csrf_token = "" if bearer else hmac.new(token.encode(), b"csrf", "sha256").hexdigest()
        return Visitor(request, user, client, csrf_token, self._is_secure(request))

    def stranger(self, request: Request) -> Visitor:
        return Visitor(request, NOBODY, self._client.acting_as(""), secure=self._is_secure(request))

    def _is_secure(self, request: Request) -> bool:
        # A port forwarded to this machine goes past the proxy that provides TLS.
        proxied = self._behind_tls and host_name(request.headers) not in LOCAL_HOSTS
        return proxied or request.url.scheme == "https"


def _session_cookie(request: Request) -> str:
    # Browsers share cookies between ports, and two archives on one machine must not.
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"scoti_session_{port}" if port.isdecimal() else "scoti_session"


async def admitted_visit(request: Request) -> Visitor:
    if not getattr(request.state, "admitted", False):
        raise Forbidden("This page states no least role, so it is refused to everybody.")
    visitor: Visitor = request.state.visitor
    return visitor


Visit = Annotated[Visitor, Depends(admitted_visit)]
