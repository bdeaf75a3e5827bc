"""The one place where errors become pages."""

import logging
from contextlib import suppress

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from scoti import errors
from scoti.rpc.callers import request_id
from scoti.web.rendering import link
from scoti.web.visit import Door, Visitor

_log = logging.getLogger(__name__)

_ANSWERS: dict[type[Exception], tuple[int, str]] = {
    errors.BadInput: (400, "That did not work"),
    errors.NotSignedIn: (401, "Sign in first"),
    errors.Forbidden: (403, "Not allowed"),
    errors.NotFound: (404, "Not found"),
    errors.Conflict: (409, "That cannot be done now"),
    errors.Overloaded: (429, "Too much at once"),
    errors.Unavailable: (503, "A service is not answering"),
    errors.TimedOut: (504, "That took too long"),
}
_FAULT = (500, "Something went wrong")


def status_of(error: errors.ScotiError) -> int:
    """For a form that shows an error beside its fields."""
    return _ANSWERS.get(type(error), _FAULT)[0]


def add_error_pages(app: FastAPI) -> None:
    for kind in (errors.ScotiError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer)


def _answer(request: Request, error: Exception) -> Response:
    status, title, message = _explain(error)
    if "application/json" in request.headers.get("accept", ""):
        return JSONResponse({"error": message}, status)
    visit = _visitor(request, status)
    if status == 401 and request.method == "GET" and "authorization" not in request.headers:
        wanted = f"{request.url.path}?{request.url.query}".removesuffix("?")
        return visit.redirect(link("/sign-in", to=None if wanted == "/" else wanted))
    return visit.page("error.html", status, code=status, title=title, message=message)


def _visitor(request: Request, status: int) -> Visitor:
    door: Door = request.app.state.door
    visitor: Visitor | None = getattr(request.state, "visitor", None)
    if visitor is None and status in (404, 405):
        # No route has asked who this is, and a mistyped address must not look like a sign-out.
        with suppress(errors.ScotiError):
            visitor = door.open(request)
    return visitor or door.stranger(request)


def _explain(error: Exception) -> tuple[int, str, str]:
    if isinstance(error, errors.ScotiError):
        return *_ANSWERS.get(type(error), _FAULT), str(error)
    if isinstance(error, RequestValidationError):
        faults = [f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors()]
        return *_ANSWERS[errors.BadInput], " ".join(faults)
    if isinstance(error, HTTPException):
        if error.status_code in (404, 405):
            return error.status_code, "Not found", "There is no such page. Check the address."
        return error.status_code, _ANSWERS[errors.BadInput][1], error.detail
    # The server logs the traceback next.
    _log.error("Request %s failed.", request_id.get())
    return *_FAULT, f"The server's log has the cause, under the request id {request_id.get()}."
