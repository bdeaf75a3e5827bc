"""The one place where errors and gRPC status codes turn into each other."""

import grpc

from scoti import errors
from scoti.terms.text import valid_text

_CODES: dict[type[errors.ScotiError], grpc.StatusCode] = {
    errors.BadInput: grpc.StatusCode.INVALID_ARGUMENT,
    errors.NotFound: grpc.StatusCode.NOT_FOUND,
    errors.Conflict: grpc.StatusCode.FAILED_PRECONDITION,
    errors.NotSignedIn: grpc.StatusCode.UNAUTHENTICATED,
    errors.Forbidden: grpc.StatusCode.PERMISSION_DENIED,
    errors.Overloaded: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.Unavailable: grpc.StatusCode.UNAVAILABLE,
    errors.TimedOut: grpc.StatusCode.DEADLINE_EXCEEDED,
}
_ERRORS = {code: kind for kind, code in _CODES.items()}

# A status travels in a header of at most 8 kB, in which one byte can take three.
_MAX_MESSAGE_BYTES = 2000


def status_of(error: errors.ScotiError) -> tuple[grpc.StatusCode, str]:
    codes = (code for kind, code in _CODES.items() if isinstance(error, kind))
    message = valid_text(str(error)).encode()[:_MAX_MESSAGE_BYTES].decode(errors="ignore")
    return next(codes, grpc.StatusCode.INTERNAL), message


def error_of(failure: grpc.RpcError) -> errors.ScotiError:
    return _ERRORS.get(failure.code(), errors.ScotiError)(failure.details())
