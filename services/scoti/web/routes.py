"""How pages are declared: each with the least role that may use it."""

import hmac
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from scoti.errors import BadInput, Forbidden, NotSignedIn
from scoti.rpc.callers import Role
from scoti.web.visit import Visitor

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

MAX_FORM_BYTES = 2**20


class Pages:
    """A group of routes. The role is checked before any of the request's body is read."""

    def __init__(self) -> None:
        self.router = APIRouter()

    def get(self, path: str, least_role: Role) -> Callable[[Endpoint], Endpoint]:
        return self._add("GET", path, least_role, 0)

    def post(
        self, path: str, least_role: Role, max_bytes: int = MAX_FORM_BYTES
    ) -> Callable[[Endpoint], Endpoint]:
        return self._add("POST", path, least_role, max_bytes)

    def _add(
        self, method: str, path: str, least_role: Role, max_bytes: int
    ) -> Callable[[Endpoint], Endpoint]:
        class GuardedRoute(APIRoute):
            def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
                handle = super().get_route_handler()

                async def guarded(request: Request) -> Response:
                    visit = await run_in_threadpool(request.app.state.door.open, request)
                    request.state.visitor = visit
                    _check_role(visit, least_role)
                    if method == "POST":
                        _check_size(request, max_bytes)
                        await _check_sent_by_own_page(visit)
                    request.state.admitted = True
                    return await handle(request)

                return guarded

        def declare(endpoint: Endpoint) -> Endpoint:
            self.router.add_api_route(
                path,
                endpoint,
                methods=[method],
                response_model=None,
                route_class_override=GuardedRoute,
            )
            return endpoint

        return declare


def _check_role(visit: Visitor, least_role: Role) -> None:
    if visit.user.role >= least_role:
        return
    if not visit.signed_in:
        raise NotSignedIn("You are not signed in, or your session has ended. Sign in again.")
    raise Forbidden(
        f"This needs the {least_role.name.lower()} role, and yours is "
        f"{visit.user.role.name.lower()}. An admin can change it."
    )


def _check_size(request: Request, max_bytes: int) -> None:
    # The server reads no more than the stated length, and a chunked body states none.
    if "transfer-encoding" in request.headers:
        raise BadInput("The request does not say how long it is. Send a Content-Length header.")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise BadInput(f"That is too large: the limit here is {max_bytes >> 20:,} MB.")


async def _check_sent_by_own_page(visit: Visitor) -> None:
    """Refuses cross-site requests by their origin and, within a session, by its token."""
    headers = visit.request.headers
    if site := headers.get("sec-fetch-site"):
        own = site in ("same-origin", "none")
    else:
        own = "origin" not in headers or headers["origin"].partition("://")[2] == headers["host"]
    if own and visit.csrf_token:
        given = headers.get("x-csrf-token") or (await visit.request.form()).get("csrf_token")
        own = isinstance(given, str) and hmac.compare_digest(
            given.encode(), visit.csrf_token.encode()
        )
    if not own:
        raise Forbidden("This form is out of date, or came from another site. Reload the page.")
