"""A gRPC server with the gate, health checks and reflection."""

import importlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from scoti.errors import Conflict
from scoti.rpc.addresses import check_listening_is_safe, split_address
from scoti.rpc.callers import TokenVerifier
from scoti.rpc.channel import MESSAGE_LIMITS
from scoti.rpc.gate import Gate
from scoti.settings import Settings

_OPTIONS = [
    *MESSAGE_LIMITS,
    # Otherwise a second server takes the same port in silence, and half of the calls.
    ("grpc.so_reuseport", 0),
]
# Clients look for new replicas only when a connection ends. Calls in flight are let finish.
_MAX_CONNECTION_AGE = ("grpc.max_connection_age_ms", 30_000)
_GRACE_SECONDS = 20


class Server:
    """The health service "" says that it is ready for calls, and "liveness" that it is alive."""

    def __init__(self, settings: Settings, verify: TokenVerifier, *, replicated: bool) -> None:
        self._settings = settings
        self._health = health.HealthServicer()
        self._health.set("", health_pb2.HealthCheckResponse.NOT_SERVING)
        self._health.set("liveness", health_pb2.HealthCheckResponse.SERVING)
        self._names = [health.SERVICE_NAME, reflection.SERVICE_NAME]
        self._probes: grpc.Server | None = None
        self._server = grpc.server(
            ThreadPoolExecutor(settings.max_calls, thread_name_prefix="rpc"),
            interceptors=[Gate(verify)],
            options=[*_OPTIONS, _MAX_CONNECTION_AGE] if replicated else _OPTIONS,
            maximum_concurrent_rpcs=settings.max_calls,
        )

    def listen_privately(self) -> str:
        """Opens a free loopback port, for calls from this process."""
        return f"127.0.0.1:{_bind(self._server, '127.0.0.1:0')}"

    def listen(self) -> str:
        """Opens the ports that the settings name, and gives the API's address."""
        settings = self._settings
        check_listening_is_safe(settings.listen, settings)
        credentials = None
        if settings.tls_certificate and settings.tls_key:
            pair = (settings.tls_key.read_bytes(), settings.tls_certificate.read_bytes())
            credentials = grpc.ssl_server_credentials([pair])
        port = _bind(self._server, settings.listen, credentials)
        if settings.health_listen:
            # A server of its own, so that probes are answered when the API is full.
            self._probes = grpc.server(ThreadPoolExecutor(2), options=_OPTIONS)
            health_pb2_grpc.add_HealthServicer_to_server(self._health, self._probes)
            _bind(self._probes, settings.health_listen)
            self._probes.start()
        return f"{settings.listen.rpartition(':')[0]}:{port}"

    def start(self, servicers: Mapping[str, object]) -> None:
        for name, servicer in servicers.items():
            service = f"{name.title()}Service"
            stubs = importlib.import_module(f"scoti.v1.{name}_pb2_grpc")
            getattr(stubs, f"add_{service}Servicer_to_server")(servicer, self._server)
            self._names.append(f"scoti.v1.{service}")
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(self._names, self._server)
        self._server.start()

    def mark_ready(self) -> None:
        for name in ["", *self._names]:
            self._health.set(name, health_pb2.HealthCheckResponse.SERVING)

    def stop(self) -> None:
        """Refuses new calls, and lets those in flight finish."""
        for name in ["", *self._names]:
            self._health.set(name, health_pb2.HealthCheckResponse.NOT_SERVING)
        self._server.stop(_GRACE_SECONDS).wait()
        if self._probes:
            self._probes.stop(0).wait()


def _bind(
    server: grpc.Server, address: str, credentials: grpc.ServerCredentials | None = None
) -> int:
    split_address(address)
    try:
        if credentials:
            return server.add_secure_port(address, credentials)
        return server.add_insecure_port(address)
    except RuntimeError:
        raise Conflict(
            f"{address}: cannot listen there. Stop what uses the port, or choose another."
        ) from None
