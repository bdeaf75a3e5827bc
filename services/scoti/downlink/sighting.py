"""Looks at image files with the model, for the rover and for `scoti prioritize`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scoti.downlink.flaws import flaw_of
from scoti.downlink.frames import Flaw, Frame, pack, signatures_of
from scoti.downlink.speckle import speckle_of
from scoti.errors import BadInput
from scoti.images.picture import Picture, open_picture
from scoti.images.products import Product
from scoti.images.views import Views, model_views
from scoti.rpc.file_chunks import display_name
from scoti.rpc.image_messages import floats
from scoti.v1.image_pb2 import ModelOutput

_VIEWS_A_BATCH = 32

# Runs the model, in this process or on a server.
Describe = Callable[[Sequence[Views]], Iterable[ModelOutput]]


@dataclass(frozen=True)
class Sighting:
    product: Product
    # Its bits are those of the data file.
    frame: Frame
    picture: Picture
    embedding: NDArray[np.float32]


@dataclass(frozen=True)
class Unreadable:
    product: Product
    cause: str


@dataclass(frozen=True)
class _Opened:
    product: Product
    picture: Picture
    views: Views


def look_at(products: Iterable[Product], describe: Describe) -> Iterator[Sighting | Unreadable]:
    """Answers once for each product, in order, and decodes the next ones while the model runs."""
    with ThreadPoolExecutor(1) as model:
        running: Future[list[Sighting | Unreadable]] | None = None
        for batch in _batches(products):
            done, running = running, model.submit(_describe, batch, describe)
            yield from done.result() if done else ()
        yield from running.result() if running else ()


def _batches(products: Iterable[Product]) -> Iterator[list[_Opened | Unreadable]]:
    batch: list[_Opened | Unreadable] = []
    views = 0
    for product in products:
        try:
            picture = open_picture(product)
            batch.append(opened := _Opened(product, picture, model_views(picture)))
            views += len(opened.views.boxes)
        except BadInput as error:
            batch.append(Unreadable(product, str(error)))
        if views >= _VIEWS_A_BATCH:
            yield batch
            batch, views = [], 0
    yield batch


def _describe(batch: list[_Opened | Unreadable], describe: Describe) -> list[Sighting | Unreadable]:
    views = [file.views for file in batch if isinstance(file, _Opened)]
    outputs = iter(describe(views) if views else ())
    return [_sighting(f, next(outputs)) if isinstance(f, _Opened) else f for f in batch]


def _sighting(file: _Opened, output: ModelOutput) -> Sighting:
    embedding, metadata = floats(output.embedding), file.picture.metadata
    flaw = flaw_of(file.picture.image, recognised=not output.unfamiliar)
    frame = Frame(
        name=display_name(file.product.data),
        bits=8 * file.product.data.stat().st_size,
        caption=output.caption,
        probabilities=pack(floats(output.term_probabilities)),
        signature=signatures_of([embedding])[0],
        speckle=speckle_of(file.picture.image),
        flaw=flaw or (Flaw.ARTIFACT if output.caption == "image artifact" else Flaw.NONE),
        mission=metadata.mission,
        camera=metadata.camera,
        sol=metadata.sol,
        is_thumbnail=metadata.is_thumbnail,
        frame_id=metadata.frame_id,
    )
    return Sighting(file.product, frame, file.picture, embedding)
