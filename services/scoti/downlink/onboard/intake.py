"""Captions images into the rover's queue, and again when the model changes."""

import io
import threading
from collections.abc import Iterable, Iterator

from scoti.downlink.frames import Flaw, Frame
from scoti.downlink.onboard.model import RoverModel
from scoti.downlink.onboard.queue import Queue, Values
from scoti.downlink.sighting import Sighting, Unreadable, look_at
from scoti.images.picture import Picture
from scoti.images.products import Product

THUMBNAIL_SIDE = 64
_RECAPTIONED_AT_ONCE = 64


class Intake:
    def __init__(self, queue: Queue, model: RoverModel) -> None:
        self._queue = queue
        self._model = model
        # One at a time, so that a copy is never discarded while another call takes it in.
        self._lock = threading.Lock()

    def add(self, products: Iterable[Product], *, keep_unreadable: bool) -> tuple[int, list[str]]:
        """Gives the number of new images, and what is wrong with those that cannot be read.

        A camera's unreadable file is kept, since the ground may still want its bytes.
        """
        version, describe = self._model.current()
        added, causes = 0, []
        with self._lock:
            for seen in look_at(self._new_copies(products), describe):
                product, checksum = seen.product, seen.product.data.parent.name
                label_bytes = product.label.stat().st_size if product.label else 0
                bits = 8 * (label_bytes + product.data.stat().st_size)
                if isinstance(seen, Unreadable):
                    causes.append(seen.cause)
                    if not (keep_unreadable and bits):
                        self._queue.vault.discard(checksum)
                        continue
                image, detail = _values(seen, version)
                files = {
                    "name": product.data.name,
                    "label_name": product.label.name if product.label else "",
                    "label_bytes": label_bytes,
                }
                added += self._queue.add(checksum, bits, {**image, **files}, detail)
        return added, causes

    def recaption(self, stopping: threading.Event) -> None:
        while not stopping.is_set() and (rows := self._queue.outdated(_RECAPTIONED_AT_ONCE)):
            version, describe = self._model.current()
            products = [self._queue.vault.product(r.checksum, r.name, r.label_name) for r in rows]
            for row, seen in zip(rows, look_at(products, describe), strict=True):
                self._queue.revise(row, *_values(seen, version))

    def _new_copies(self, products: Iterable[Product]) -> Iterator[Product]:
        met = set()
        for product in products:
            checksum, copy = self._queue.vault.keep(product)
            known = self._queue.find(checksum)
            if known and known.delivered:
                self._queue.vault.discard(checksum)
            elif not known and checksum not in met:
                met.add(checksum)
                yield copy


def _values(seen: Sighting | Unreadable, version: str) -> tuple[Values, Values]:
    if isinstance(seen, Sighting):
        frame = seen.frame
        embedding = seen.embedding.astype("<f2").tobytes()
        detail = {"thumbnail": _thumbnail(seen.picture), "embedding": embedding}
    else:
        frame = Frame("", 0, "unreadable file", flaw=Flaw.UNREADABLE)
        detail = {"thumbnail": b"", "embedding": b""}
    image = frame._asdict() | {"version": version}
    return {key: image[key] for key in image.keys() - {"name", "bits", "must_send"}}, detail


def _thumbnail(picture: Picture) -> bytes:
    """WebP, because a JPEG's tables alone would be twice the size."""
    small, buffer = picture.image.copy(), io.BytesIO()
    small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    small.save(buffer, "WEBP", quality=25)
    return buffer.getvalue()
