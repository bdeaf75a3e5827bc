"""Channels whose calls carry a token and a deadline, and fail with SCOTI's own errors."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partialmethod
from typing import Any

import grpc

from scoti.errors import Unavailable
from scoti.rpc.addresses import is_loopback
from scoti.rpc.callers import request_id
from scoti.rpc.methods import safe_to_retry
from scoti.rpc.status import error_of
from scoti.settings import Settings

MAX_MESSAGE_BYTES = 96 * 2**20
MESSAGE_LIMITS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
]
UNARY_DEADLINE_SECONDS = 120.0
STREAM_DEADLINE_SECONDS = 6 * 3600.0


def open_channel(address: str, settings: Settings, *, plain: bool = False) -> grpc.Channel:
    """Connects with TLS, unless the address is on this machine or a proxy provides it."""
    retry = {
        "maxAttempts": 5,
        "initialBackoff": "0.1s",
        "maxBackoff": "2s",
        "backoffMultiplier": 2.5,
        "retryableStatusCodes": ["UNAVAILABLE"],
    }
    config = {
        "loadBalancingConfig": [{"round_robin": {}}],
        "methodConfig": [{"name": safe_to_retry(), "retryPolicy": retry}],
    }
    local = is_loopback(address)
    options = [
        *MESSAGE_LIMITS,
        ("grpc.service_config", json.dumps(config)),
        # gRPC retries only what it could buffer, which is 256 kB by default.
        ("grpc.per_rpc_retry_buffer_size", MAX_MESSAGE_BYTES),
        ("grpc.initial_reconnect_backoff_ms", 200),
        ("grpc.max_reconnect_backoff_ms", 2000),
        ("grpc.dns_min_time_between_resolutions_ms", 2000),
        # A lost node closes no socket. With these, data that it leaves unanswered for 20 s ends the
        # connection, and pings stay rarer than the one in five minutes that servers allow.
        ("grpc.keepalive_time_ms", 360_000),
        ("grpc.keepalive_timeout_ms", 20_000),
        ("grpc.enable_http_proxy", int(not local)),
    ]
    authority = settings.tls_authority
    if plain or (not authority and (local or settings.tls_by_proxy)):
        return grpc.insecure_channel(address, options)
    credentials = grpc.ssl_channel_credentials(authority.read_bytes() if authority else None)
    return grpc.secure_channel(address, credentials, options)


class CallerChannel:
    """Stands where a generated stub expects a channel."""

    def __init__(self, channel: grpc.Channel, address: str, token: str | None) -> None:
        self._channel = channel
        self._address = address
        self._credentials = [("authorization", f"Bearer {token}")] if token else []

    def _method(self, kind: str, *args: Any, **kwargs: Any) -> Callable[..., Any]:
        invoke = getattr(self._channel, kind)(*args, **kwargs)
        sends_stream, gives_stream = kind.startswith("stream"), kind.endswith("stream")
        deadline = UNARY_DEADLINE_SECONDS if kind == "unary_unary" else STREAM_DEADLINE_SECONDS

        def call(request: Any, timeout: float | None = None, **options: Any) -> Any:
            metadata = list(self._credentials)
            if traced := request_id.get():
                metadata.append(("x-request-id", traced))
            outcome = _Outcome(self._address)
            if sends_stream:
                request = outcome.watch(request)
            try:
                reply = invoke(request, timeout=timeout or deadline, metadata=metadata, **options)
            except grpc.RpcError as failure:
                raise outcome.error(failure) from None
            return Replies(reply, outcome) if gives_stream else reply

        return call

    unary_unary = partialmethod(_method, "unary_unary")
    unary_stream = partialmethod(_method, "unary_stream")
    stream_unary = partialmethod(_method, "stream_unary")
    stream_stream = partialmethod(_method, "stream_stream")


class _Outcome:
    """Explains a failed call."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._own_error: Exception | None = None

    def watch(self, requests: Iterable[Any]) -> Iterator[Any]:
        # gRPC reads requests in a thread of its own, and hides what they raise.
        try:
            yield from requests
        except Exception as error:
            self._own_error = error
            raise

    def error(self, failure: grpc.RpcError) -> Exception:
        error = error_of(failure)
        if isinstance(error, Unavailable) and "failed to connect" in str(error).lower():
            error = Unavailable(
                f"{self._address} does not answer. Check the address, that SCOTI runs there, "
                f"and the TLS settings. ({error})"
            )
        return self._own_error or error


class Replies:
    """A server's stream. Any thread may cancel it."""

    def __init__(self, replies: Any, outcome: _Outcome) -> None:
        self._replies = replies
        self._outcome = outcome
        self.cancel = replies.cancel

    def __iter__(self) -> "Replies":
        return self

    def __next__(self) -> Any:
        try:
            return next(self._replies)
        except grpc.RpcError as failure:
            raise self._outcome.error(failure) from None
