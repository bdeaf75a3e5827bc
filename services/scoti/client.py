"""The Python client of the gRPC API. It needs no torch."""

from __future__ import annotations

import copy
import importlib
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import grpc

from scoti.errors import BadInput, NotSignedIn
from scoti.rpc.addresses import is_loopback
from scoti.rpc.callers import TOKEN_FILE
from scoti.rpc.channel import CallerChannel, open_channel
from scoti.settings import Settings

if TYPE_CHECKING:
    from scoti.v1.accounts_pb2_grpc import AccountsServiceStub
    from scoti.v1.annotation_pb2_grpc import AnnotationServiceStub
    from scoti.v1.archive_pb2 import AddResult
    from scoti.v1.archive_pb2_grpc import ArchiveServiceStub
    from scoti.v1.captioning_pb2 import CaptionResponse
    from scoti.v1.captioning_pb2_grpc import CaptioningServiceStub
    from scoti.v1.downlink_pb2_grpc import DownlinkServiceStub
    from scoti.v1.onboard_pb2_grpc import OnboardServiceStub
    from scoti.v1.retraining_pb2_grpc import RetrainingServiceStub
    from scoti.v1.scoring_pb2 import SearchResponse
    from scoti.v1.scoring_pb2_grpc import ScoringServiceStub

Stub = TypeVar("Stub")
Sources = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class _Service(Generic[Stub]):
    """A service's generated stub, connected on first use."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, client: Client, _owner: type) -> Stub:
        stub: Stub = self if client is None else client._stub(self._name)
        return stub


class Client:
    """Calls a SCOTI deployment. Failures are raised as the classes in `scoti.errors`.

    The address and token default to SCOTI_SERVER and SCOTI_TOKEN. A server on this machine is
    called with the data folder's token when no other is given.
    """

    accounts: _Service[AccountsServiceStub] = _Service()
    annotation: _Service[AnnotationServiceStub] = _Service()
    archive: _Service[ArchiveServiceStub] = _Service()
    captioning: _Service[CaptioningServiceStub] = _Service()
    downlink: _Service[DownlinkServiceStub] = _Service()
    onboard: _Service[OnboardServiceStub] = _Service()
    retraining: _Service[RetrainingServiceStub] = _Service()
    scoring: _Service[ScoringServiceStub] = _Service()

    def __init__(
        self,
        address: str | None = None,
        token: str | None = None,
        *,
        settings: Settings | None = None,
        in_process: Mapping[str, str] | None = None,
    ) -> None:
        self._settings = settings or Settings()
        self._address = address
        self._token = token
        self._in_process = in_process or {}
        self._channels: dict[str, grpc.Channel] = {}
        self._stubs: dict[str, Any] = {}
        self._lock = threading.Lock()
        self._has_added = False

    def acting_as(self, token: str) -> Self:
        """The same connections with another token, or with none if it is empty."""
        other = copy.copy(self)
        other._token, other._stubs = token, {}
        return other

    def add(self, sources: Sources, *, exclude: Sequence[str] = ()) -> Iterator[AddResult]:
        """Adds files, folders, zip or tar archives and their URLs. Iterate to make it happen."""
        from scoti.adding import add_products, found_products

        with found_products(_listed(sources), exclude) as found:
            for result in add_products(self, found):
                self._has_added = True
                yield result

    def search(
        self, query: str, *, limit: int = 20, ranker: str = "terms", all: bool = False
    ) -> SearchResponse:
        """The best matches, with notes on how the query was read."""
        from scoti.searching import search
        from scoti.v1.archive_pb2 import GetArchiveStatusRequest

        # The index follows the archive a moment behind, and a caller must find what it added.
        added = (
            self.archive.GetArchiveStatus(GetArchiveStatusRequest()) if self._has_added else None
        )
        sequence = added.sequence if added else 0
        answer = search(self, query, limit=limit, ranker=ranker, all=all, min_sequence=sequence)
        self._has_added = False
        return answer

    def caption(self, sources: Sources) -> Iterator[CaptionResponse]:
        """Captions files or folders of your own, and stores nothing."""
        from scoti.captioning.sending import caption_paths

        return caption_paths(self, _listed(sources))

    def hosts(self, service: str) -> bool:
        """Whether the service runs in this process, and so sees the same files."""
        return service in self._in_process

    def reaches(self, service: str) -> bool:
        """Whether the service has an address."""
        return self._address_of(service) is not None

    def close(self) -> None:
        for channel in self._channels.values():
            channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _address_of(self, service: str) -> str | None:
        return self._in_process.get(service) or self._address or self._settings.address_of(service)

    def _token_for(self, address: str) -> str:
        token = self._token
        if token is None and self._settings.token:
            token = self._settings.token.get_secret_value()
        token_file = self._settings.data / TOKEN_FILE
        if token is None and is_loopback(address) and token_file.exists():
            token = token_file.read_text()
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise NotSignedIn("The token holds characters that no token has. Copy it again.")
        return token

    def _stub(self, service: str) -> Any:
        with self._lock:
            if service not in self._stubs:
                self._stubs[service] = self._connect(service)
            return self._stubs[service]

    def _connect(self, service: str) -> Any:
        address = self._address_of(service)
        if address is None:
            raise BadInput(
                f"The {service} service has no address. "
                f"Set SCOTI_SERVER or SCOTI_{service.upper()}_ADDRESS."
            )
        if address not in self._channels:
            plain = service in self._in_process
            self._channels[address] = open_channel(address, self._settings, plain=plain)
        channel = CallerChannel(self._channels[address], address, self._token_for(address))
        stubs = importlib.import_module(f"scoti.v1.{service}_pb2_grpc")
        return getattr(stubs, f"{service.title()}ServiceStub")(channel)


def _listed(sources: Sources) -> list[str]:
    if isinstance(sources, str | os.PathLike):
        return [os.fspath(sources)]
    return [os.fspath(source) for source in sources]
