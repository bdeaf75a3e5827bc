"""Asks the captioning service about pictures."""

import random
import time
from collections.abc import Iterator, Sequence

from scoti.client import Client
from scoti.errors import Overloaded
from scoti.images.views import Views
from scoti.rpc.image_messages import views_message
from scoti.v1.captioning_pb2 import CaptionViewsRequest, CaptionViewsResponse
from scoti.v1.image_pb2 import ModelInfo, ModelOutput

_VIEWS_A_CALL = 128
# The first call on a new machine waits for the encoder's download and the model's export.
_DEADLINE_SECONDS = 1800
_PATIENCE_SECONDS = 120


def caption_views(
    peers: Client, version: str, pictures: Sequence[Views]
) -> tuple[ModelInfo, list[ModelOutput]]:
    model, outputs = ModelInfo(), list[ModelOutput]()
    for call in _calls(pictures):
        request = CaptionViewsRequest(version=version, images=map(views_message, call))
        reply = _when_there_is_room(peers, request)
        model = reply.model
        outputs.extend(reply.outputs)
    return model, outputs


def load_version(peers: Client, version: str) -> None:
    """Returns once captioning has run the version, and raises if it cannot."""
    _when_there_is_room(peers, CaptionViewsRequest(version=version))


def _when_there_is_room(peers: Client, request: CaptionViewsRequest) -> CaptionViewsResponse:
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return peers.captioning.CaptionViews(request, timeout=_DEADLINE_SECONDS)
        except Overloaded:
            if time.monotonic() > give_up:
                raise
            time.sleep(random.uniform(0.5, 2))


def _calls(pictures: Sequence[Views]) -> Iterator[list[Views]]:
    call: list[Views] = []
    for views in pictures:
        if call and sum(len(other.pixels) for other in [*call, views]) > _VIEWS_A_CALL:
            yield call
            call = []
        call.append(views)
    if call:
        yield call
