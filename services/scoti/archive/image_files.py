"""The files behind an image: its preview, and its original in the store or where it was found."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Row, select

from scoti.archive.image_id import image_id as id_of
from scoti.archive.tables import files, images, uploads
from scoti.errors import NotFound
from scoti.images.products import Product
from scoti.storage.database import Database

if TYPE_CHECKING:
    from scoti.images.views import Views
    from scoti.storage.store import Store


class ImageFiles:
    def __init__(self, database: Database, store: "Store") -> None:
        self._database = database
        self._store = store

    def put_preview(self, image_id: str, jpeg: bytes) -> None:
        self._store.put(_key(image_id, "preview"), jpeg)

    def put_original(self, image_id: str, product: Product) -> None:
        self._store.put(_key(image_id, "data"), product.data)
        if product.label:
            self._store.put(_key(image_id, "label"), product.label)

    def delete(self, image_id: str) -> None:
        for part in ("preview", "data", "label"):
            self._store.delete(_key(image_id, part))

    def preview(self, image_id: str) -> bytes:
        with self._database.read() as connection:
            _check_exists(connection, image_id)
        return self._store.get(_key(image_id, "preview"))

    def picture(self, image_id: str) -> bytes:
        from scoti.images.picture import open_picture, picture_jpeg

        if not self.has_original(image_id):
            return self.preview(image_id)
        with self.original(image_id) as product:
            return picture_jpeg(open_picture(product, full=True))

    def views(self, image_id: str, *, or_preview: bool = True) -> "Views":
        from scoti.images.picture import open_picture
        from scoti.images.views import model_views

        with self.original(image_id, or_preview=or_preview) as product:
            return model_views(open_picture(product))

    def registered(self, image_id: str) -> Product | None:
        """A registered file that still holds the image."""
        return self._locate(image_id)[1]

    def has_original(self, image_id: str) -> bool:
        return any(self._locate(image_id))

    @contextmanager
    def original(self, image_id: str, *, or_preview: bool = False) -> Iterator[Product]:
        upload, in_place = self._locate(image_id)
        if in_place:
            yield in_place
            return
        if not (upload or or_preview):
            raise NotFound(
                f"The file of image {image_id} has moved or changed. Run `scoti add` on the "
                "folder where it is now."
            )
        with tempfile.TemporaryDirectory(prefix="scoti-") as scratch:
            product = Product(Path(scratch, upload.name if upload else "preview.jpg"))
            self._store.download(_key(image_id, "data" if upload else "preview"), product.data)
            if upload and upload.label_name:
                label = Path(scratch, upload.label_name)
                self._store.download(_key(image_id, "label"), label)
                product = Product(product.data, label)
            yield product

    def _locate(self, image_id: str) -> tuple[Row[Any] | None, Product | None]:
        with self._database.read() as connection:
            _check_exists(connection, image_id)
            upload = connection.execute(uploads.select().where(uploads.c.image_id == image_id))
            stored = upload.first()
            places = connection.execute(files.select().where(files.c.image_id == image_id)).all()
        return stored, next(filter(None, map(_if_unchanged, places)), None)


def local_product(data_path: bytes, label_path: bytes | None) -> Product:
    return Product(
        Path(os.fsdecode(data_path)), Path(os.fsdecode(label_path)) if label_path else None
    )


def stamp_of(product: Product) -> tuple[int, int]:
    """The data file's size, and a time that changes when either file does."""
    status = product.data.stat()
    label_time = product.label.stat().st_mtime_ns if product.label else 0
    return status.st_size, status.st_mtime_ns ^ label_time


def _check_exists(connection: Connection, image_id: str) -> None:
    if not connection.scalar(select(images.c.id).where(images.c.id == image_id)):
        raise NotFound(f"{image_id}: no image in the archive has that id.")


def _if_unchanged(place: Row[Any]) -> Product | None:
    product = local_product(place.path, place.label_path)
    with suppress(OSError):
        size, modified = stamp_of(product)
        # A copy from a backup has a new time and the same content.
        if size == place.size_bytes and (
            modified == place.modified_ns or id_of(product.data) == place.image_id
        ):
            return product
    return None


def _key(image_id: str, part: str) -> str:
    return f"images/{image_id[:2]}/{image_id}.{part}"
