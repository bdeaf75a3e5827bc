"""What happens around every call: the permission check, errors, metrics and the log."""

import logging
import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from prometheus_client import Histogram

from scoti.errors import Forbidden, NotSignedIn, ScotiError
from scoti.rpc.callers import NOBODY, Caller, Role, TokenVerifier, current_caller, request_id
from scoti.rpc.methods import permissions
from scoti.rpc.status import status_of

log = logging.getLogger(__name__)

_SECONDS = Histogram(
    "scoti_rpc_seconds",
    "Time taken to serve an RPC",
    ["method", "code"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
)
_OPEN_TO_ALL = ("/grpc.health.", "/grpc.reflection.")
_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class Gate(grpc.ServerInterceptor):
    def __init__(self, verify: TokenVerifier) -> None:
        self._verify = verify

    def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Any], details: Any
    ) -> Any:
        handler = continuation(details)
        if handler is None or details.method.startswith(_OPEN_TO_ALL):
            return handler
        sides = (handler.request_streaming, handler.response_streaming)
        kind = "_".join("stream" if streams else "unary" for streams in sides)
        behaviour = getattr(handler, kind)

        def reply(request: Any, context: grpc.ServicerContext) -> Any:
            with self._serving(details, context):
                return behaviour(request, context)

        def replies(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._serving(details, context):
                yield from behaviour(request, context)

        return handler._replace(**{kind: replies if handler.response_streaming else reply})

    @contextmanager
    def _serving(self, details: Any, context: grpc.ServicerContext) -> Iterator[None]:
        started = time.perf_counter()
        headers = dict(details.invocation_metadata)
        traced = headers.get("x-request-id", "")
        request_id.set(traced if _REQUEST_ID.fullmatch(traced) else secrets.token_hex(8))
        current_caller.set(NOBODY)
        code, message = grpc.StatusCode.OK, ""
        try:
            current_caller.set(self._admit(details.method, headers.get("authorization", "")))
            yield
        except ScotiError as error:
            code, message = status_of(error)
        except grpc.RpcError:
            code, message = grpc.StatusCode.CANCELLED, "The caller went away."
        except OSError as error:
            log.exception("%s failed", details.method)
            code = grpc.StatusCode.UNAVAILABLE
            message = f"The server cannot use its disk or network: {error.strerror}."
        except Exception:
            log.exception("%s failed", details.method)
            code = grpc.StatusCode.INTERNAL
            message = f"The server failed. Its log has the cause, under {request_id.get()}."
        finally:
            seconds = time.perf_counter() - started
            _SECONDS.labels(details.method, code.name).observe(seconds)
            facts = {"code": code.name, "seconds": round(seconds, 4)}
            log.info(details.method, extra=facts | {"caller": current_caller.get().name})
        if code is not grpc.StatusCode.OK:
            context.abort(code, message)

    def _admit(self, method: str, authorization: str) -> Caller:
        least = permissions().get(method)
        name = method.rpartition("/")[2]
        if least is None:
            raise Forbidden(f"{name} states no least role, so nobody may call it.")
        if least == Role.NOBODY:
            return NOBODY
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token:
            raise NotSignedIn(
                f'{name} needs a token. Set SCOTI_TOKEN, or send "authorization: Bearer TOKEN".'
            )
        caller = self._verify(token)
        if caller.role < least:
            raise Forbidden(
                f"{name} needs the role {Role(least).name.lower()}, and {caller.name} has the "
                f"role {caller.role.name.lower()}."
            )
        return caller
