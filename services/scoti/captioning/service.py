"""The captioning service."""

import functools
import itertools
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path

from grpc import ServicerContext

from scoti.captioning import messages
from scoti.captioning.captioner import Captioner
from scoti.captioning.description import Description
from scoti.captioning.files import caption_files
from scoti.errors import BadInput, TimedOut
from scoti.images.products import Product
from scoti.models.version import STARTER, ModelVersion
from scoti.rpc.file_chunks import receive_products
from scoti.rpc.host import Host
from scoti.rpc.image_messages import views_from
from scoti.v1 import captioning_pb2 as pb
from scoti.v1.archive_pb2 import GetLiveModelRequest
from scoti.v1.captioning_pb2_grpc import CaptioningServiceServicer
from scoti.v1.image_pb2 import FileChunk, ImageViews

# A version never changes, but a restore can give its name to another.
_REREAD_SECONDS = 10


def open_service(host: Host) -> "CaptioningService":
    captioner = Captioner(open_store=lambda: host.store)
    host.on_stop(captioner.close)
    service = CaptioningService(host, captioner)
    if host.long_running and host.settings.health_listen:
        # A replica that is probed takes no traffic until it can answer at full speed.
        host.on_start(lambda: captioner.prepare(service.version("")))
    return service


class CaptioningService(CaptioningServiceServicer):
    def __init__(self, host: Host, captioner: Captioner) -> None:
        self._host = host
        self._captioner = captioner
        self._open_version = functools.lru_cache(16)(self._read_version)

    def Caption(
        self, requests: Iterator[pb.CaptionRequest], context: ServicerContext
    ) -> Iterator[pb.CaptionResponse]:
        if (first := next(requests, None)) is None:
            return
        version = self.version(first.version)
        products = _received(request.chunk for request in itertools.chain([first], requests))
        for file in caption_files(self._captioner, version, products):
            yield messages.file_message(file)

    def CaptionViews(
        self, request: pb.CaptionViewsRequest, context: ServicerContext
    ) -> pb.CaptionViewsResponse:
        version = self.version(request.version)
        response = pb.CaptionViewsResponse(model=messages.model_message(version))
        if request.images:
            descriptions = self._describe(version, request.images, context)
            response.outputs.extend(map(messages.output_message, descriptions))
        else:
            self._prepare(version)
        return response

    def ExplainCaption(
        self, request: pb.ExplainCaptionRequest, context: ServicerContext
    ) -> pb.ExplainCaptionResponse:
        [description] = self._describe(self.version(request.version), [request.views], context)
        return messages.explanation_message(description)

    def version(self, name: str) -> ModelVersion:
        """With no name, the archive's live version, or the starter if there is no archive."""
        if not name and self._host.peers.reaches("archive"):
            name = self._host.peers.archive.GetLiveModel(GetLiveModelRequest()).version
        return self._open_version(name, time.monotonic() // _REREAD_SECONDS)

    def _read_version(self, name: str, _period: float) -> ModelVersion:
        return self._host.models.open(name) if name else ModelVersion.open(STARTER)

    def _prepare(self, version: ModelVersion) -> None:
        try:
            self._captioner.prepare(version)
        except BadInput:
            # If it is the local copy that is damaged, the next try succeeds.
            self._host.models.forget_copy(version.name)
            self._open_version.cache_clear()
            raise

    def _describe(
        self, version: ModelVersion, images: Iterable[ImageViews], context: ServicerContext
    ) -> list[Description]:
        pending = self._captioner.submit(version, [views_from(image) for image in images])
        context.add_callback(pending.outputs.cancel)  # type: ignore[arg-type]
        try:
            return pending.descriptions()
        except CancelledError:
            raise TimedOut("The caller stopped waiting.") from None


def _received(chunks: Iterable[FileChunk]) -> Iterator[Product]:
    """Keeps each file only until the next is asked for."""
    with tempfile.TemporaryDirectory(prefix="scoti-") as folder:
        for product in receive_products(chunks, Path(folder)):
            yield product
            shutil.rmtree(product.data.parent)
