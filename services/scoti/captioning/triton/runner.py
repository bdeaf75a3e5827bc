"""Runs versions on Triton's replicas, and has them published there when they are missing."""

import threading
import time
from contextlib import suppress

import grpc
import numpy as np
from tritonclient.grpc import InferResult, service_pb2, service_pb2_grpc

from scoti.captioning.runner import Network, Outputs, Pixels
from scoti.captioning.triton.demand import Demand, model_name
from scoti.errors import BadInput, Unavailable
from scoti.models.version import ModelVersion
from scoti.rpc.channel import open_channel
from scoti.settings import Settings
from scoti.storage.store import Store

_INPUT = "PIXELS__0"
_OUTPUTS = [f"{field.upper()}__{index}" for index, field in enumerate(Outputs._fields)]

_CALL_SECONDS = 60
# How long a call is tried again: while no replica answers, and while none has the version.
_OUTAGE_SECONDS, _PUBLISHING_SECONDS = 10, 100
_RENEW_SECONDS = 5
# Inference changes nothing, so any failure is safe to retry. These come from a replica that is
# stopping, dead or still loading. Any other is tried only in case it is one replica's fault.
_MOST_FAULTS = 3
_PASSING = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.NOT_FOUND,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
}


class TritonRunner:
    # Triton joins small requests, and they spread more evenly over its replicas than large ones.
    batch_size, workers = 4, 16

    def __init__(self, address: str, store: Store) -> None:
        self._address = address
        self._channel = open_channel(address, Settings())
        self._triton = service_pb2_grpc.GRPCInferenceServiceStub(self._channel)
        self._demand = Demand(store)
        self._renewed: dict[str, float] = {}
        # Shared by all calls, so that in a long outage they fail at once.
        self._silent_since: float | None = None
        self._closed = threading.Event()

    def load(self, version: ModelVersion) -> Network:
        """Waits until a replica has the version, so that no batch holds up a worker meanwhile."""
        self._await(version)
        return lambda pixels: self._infer(version, pixels)

    def close(self) -> None:
        self._closed.set()
        self._channel.close()

    def _infer(self, version: ModelVersion, pixels: Pixels) -> Outputs:
        with suppress(Unavailable):
            self._renew(version)
        tensor = service_pb2.ModelInferRequest.InferInputTensor(
            name=_INPUT, datatype="UINT8", shape=pixels.shape
        )
        request = service_pb2.ModelInferRequest(
            model_name=model_name(version), inputs=[tensor], raw_input_contents=[pixels.tobytes()]
        )
        deadline, faults = time.monotonic() + _PUBLISHING_SECONDS, 0
        while True:
            try:
                reply = InferResult(self._triton.ModelInfer(request, timeout=_CALL_SECONDS))
            except grpc.RpcError as failure:
                faults += failure.code() not in _PASSING
                if faults == _MOST_FAULTS or time.monotonic() > deadline:
                    raise self._unavailable(f"failed: {failure.details()}") from None
                self._await(version)
                self._closed.wait(0.02)
            else:
                self._silent_since = None
                outputs = Outputs._make(map(reply.as_numpy, _OUTPUTS))
                return outputs._replace(familiarity=np.ravel(outputs.familiarity))

    def _await(self, version: ModelVersion) -> None:
        started, asked = time.monotonic(), False
        while not self._closed.is_set():
            if self._is_ready(version):
                return
            if not asked:
                self._demand.forget_refusal(version.name)
                self._demand.want(version.name)
                asked = True
            elif cause := self._demand.refusal(version.name):
                raise BadInput(f"Version {version.name} cannot be published to Triton. {cause}")
            if time.monotonic() - started > _PUBLISHING_SECONDS:
                raise self._unavailable(
                    f"has not loaded version {version.name}. Check that `scoti triton` uses the "
                    "same data folder or SCOTI_STORE_URL as this service, and read its log."
                )
            self._closed.wait(0.2)
        raise Unavailable("Captioning is stopping. Try again.")

    def _is_ready(self, version: ModelVersion) -> bool:
        request = service_pb2.ModelReadyRequest(name=model_name(version))
        try:
            ready: bool = self._triton.ModelReady(request, timeout=_OUTAGE_SECONDS).ready
        except grpc.RpcError as failure:
            since = self._silent_since = self._silent_since or time.monotonic()
            if time.monotonic() - since > _OUTAGE_SECONDS:
                raise self._unavailable(
                    f"does not answer. Check its pods, or run `scoti triton`. ({failure.details()})"
                ) from None
            return False
        self._silent_since = None
        return ready

    def _renew(self, version: ModelVersion) -> None:
        """Publishers keep the versions that were wanted last, and new replicas start with them."""
        now = time.monotonic()
        if now - self._renewed.get(version.name, -_RENEW_SECONDS) >= _RENEW_SECONDS:
            self._renewed[version.name] = now
            self._demand.want(version.name)

    def _unavailable(self, what: str) -> Unavailable:
        return Unavailable(f"Triton at {self._address} {what}")
