"""Open a product as the one picture that the model, the preview and the image page all show."""

import io
from dataclasses import dataclass

from PIL import Image

from scoti.errors import BadInput
from scoti.images.file_names import metadata_from_name
from scoti.images.metadata import Metadata
from scoti.images.products import Product
from scoti.images.stretch import stretch_bytes

PREVIEW_SIDE = 384


@dataclass(frozen=True)
class Picture:
    """`image` is stretched RGB, perhaps reduced; `width` and `height` are the original's."""

    image: Image.Image
    width: int
    height: int
    metadata: Metadata


def open_picture(product: Product, *, full: bool = False) -> Picture:
    try:
        with Image.open(product.data) as file:
            width, height = file.size
            if not full:
                file.draft(None, (PREVIEW_SIDE, 224))
            image = file.convert("RGB")
    except OSError as error:
        raise BadInput(f"{product.data.name}: {error}") from error
    metadata = metadata_from_name(product.data.name)
    return Picture(stretch_bytes(image, image), width, height, metadata)


def preview_jpeg(picture: Picture) -> bytes:
    preview = picture.image.copy()
    preview.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    buffer = io.BytesIO()
    preview.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
