"""Captions a stream of image files, decoding the next ones while the model runs."""

import queue
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from scoti.captioning.captioner import Captioner, Pending
from scoti.captioning.description import Description
from scoti.errors import BadInput
from scoti.images.metadata import Metadata
from scoti.images.picture import open_picture
from scoti.images.products import Product, Skipped
from scoti.images.views import model_views
from scoti.models.version import ModelVersion

_FILES_AHEAD = 32


@dataclass(frozen=True)
class Captioned:
    product: Product
    width: int
    height: int
    metadata: Metadata
    description: Description


@dataclass(frozen=True)
class _Queued:
    product: Product
    width: int
    height: int
    metadata: Metadata
    pending: Pending


def caption_files(
    captioner: Captioner, version: ModelVersion, products: Iterable[Product]
) -> Iterator[Captioned | Skipped]:
    """Answers once for each product, in order. Each file is read before the next is asked for.

    Only the first picture can be refused as Overloaded. Later ones wait for room.
    """
    ahead: queue.Queue[_Queued | Skipped | Exception | None] = queue.Queue(_FILES_AHEAD)
    abandoned = threading.Event()

    # In a thread, since a caller may wait for one answer before it sends the next file.
    def read() -> None:
        try:
            for entry in _queue_up(captioner, version, products):
                ahead.put(entry)
                if abandoned.is_set():
                    return
            ahead.put(None)
        except Exception as error:
            ahead.put(error)

    threading.Thread(target=read, name="caption-files", daemon=True).start()
    try:
        while (entry := ahead.get()) is not None:
            if isinstance(entry, Exception):
                raise entry
            yield _finish(entry) if isinstance(entry, _Queued) else entry
    finally:
        abandoned.set()
        with suppress(queue.Empty):
            while True:
                if isinstance(entry := ahead.get_nowait(), _Queued):
                    entry.pending.outputs.cancel()


def _queue_up(
    captioner: Captioner, version: ModelVersion, products: Iterable[Product]
) -> Iterator[_Queued | Skipped]:
    admitted = False
    for product in products:
        try:
            picture = open_picture(product)
            views = model_views(picture)
        except BadInput as error:
            yield Skipped(product.data.name, str(error))
            continue
        pending = captioner.submit(version, [views], wait=admitted)
        admitted = True
        yield _Queued(product, picture.width, picture.height, picture.metadata, pending)


def _finish(file: _Queued) -> Captioned:
    [description] = file.pending.descriptions()
    return Captioned(file.product, file.width, file.height, file.metadata, description)
