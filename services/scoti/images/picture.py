"""Open a product as the one picture that the model, the preview and the image page all show."""

import io
import stat
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from scoti.errors import BadInput
from scoti.images.bayer import camera_pattern
from scoti.images.develop import develop, may_hide_bayer
from scoti.images.formats import Format, sniff
from scoti.images.label_fields import check_is_picture, describe, is_called_a_mosaic
from scoti.images.labels import Label, as_damage, check_pointer, open_label
from scoti.images.limits import MAX_FILE_BYTES, admission
from scoti.images.metadata import Metadata, printable
from scoti.images.ordinary import Decoded, decode
from scoti.images.pairing import fold, refusal, unreadable, were_renamed
from scoti.images.products import Product
from scoti.images.tiling import PREVIEW_SIDE, tile_boxes

PAGE_SIDE = 4096

_NOT_IMAGES = {
    Format.WEB_PAGE: "it is a web page, probably a server's error. Download the image again.",
    Format.GIT_POINTER: "it is only a Git pointer to a large file. Fetch the file itself.",
    Format.ZIP: "it is a zip archive. Unpack it, or give it a name that ends in .zip.",
    Format.TAR: "it is compressed or an archive. Unpack it first.",
}
_QUARTER_TURNS = {
    Image.Transpose.ROTATE_90,
    Image.Transpose.ROTATE_270,
    Image.Transpose.TRANSPOSE,
    Image.Transpose.TRANSVERSE,
}
_UNKNOWN = (
    "it is not JPEG, PNG, TIFF, WebP or VICAR, and no PDS label describes it. "
    "If it is raw pixels, put its .LBL or .xml file beside it, and check that it is whole."
)


@dataclass(frozen=True)
class Picture:
    """`image` is stretched RGB, perhaps reduced; `width` and `height` are the original's."""

    image: Image.Image
    width: int
    height: int
    metadata: Metadata
    # Its name or label says so. A large picture is tiled in any case.
    is_mosaic: bool = False


def open_picture(product: Product, *, full: bool = False) -> Picture:
    """Unless `full`, reduce it to what its views and preview need. Reads only the named files."""
    try:
        return _open(product, full)
    except BadInput as error:
        raise BadInput(f"{printable(product.data.name)}: {error}") from error
    except OSError as error:
        name = printable(Path(error.filename or product.data).name)
        raise BadInput(f"{name}: {unreadable(error)}") from error


def preview_jpeg(picture: Picture) -> bytes:
    return _jpeg(picture.image, PREVIEW_SIDE, quality=85)


def picture_jpeg(picture: Picture) -> bytes:
    """For the image page, from a picture that was opened in full."""
    return _jpeg(picture.image, PAGE_SIDE, quality=92)


def _jpeg(image: Image.Image, side: int, quality: int) -> bytes:
    if (scale := side / max(image.size)) < 1:
        size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
        image = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def _open(product: Product, full: bool) -> Picture:
    _check_file(product.data, "file")
    if product.label:
        _check_file(product.label, "label")
    kind = sniff(product.data)
    label = _label(product, kind)
    part = "the image" if kind is Format.PICTURE else "the label or its image"
    with admission() as admit, as_damage(part):
        name, fields = product.data.name, label.field if label else None
        if fields:
            check_is_picture(fields)
        is_mosaic = is_called_a_mosaic(name, fields)
        if label is None or kind is Format.PICTURE:
            decoded = decode(product.data, admit, full=full)
        else:
            decoded = Decoded.of(label.read(product.data, admit))
        # A picture of a frame's size is reduced for one view, which is too far for tiles.
        full = full or (is_mosaic and len(tile_boxes(*decoded.size)) == 1)
        if decoded.is_reduced and (full or may_hide_bayer(decoded)):
            decoded = decode(product.data, admit, full=True)
        metadata = describe(name, fields)
        image = develop(decoded, full, camera_pattern(name, metadata))
    width, height = decoded.size
    if decoded.turn is not None:
        image = image.transpose(decoded.turn)
        if decoded.turn in _QUARTER_TURNS:
            width, height = height, width
    # Colour profiles and EXIF describe the stored pixels, and must not reach the previews.
    image.info = {}
    image = image if image.mode == "RGB" else image.convert("RGB")
    return Picture(image, width, height, metadata, is_mosaic)


def _check_file(path: Path, role: str) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise BadInput(f"the {role} is not an ordinary file. Save its content to one.")
    if status.st_size == 0:
        raise BadInput(f"the {role} is empty. Download it again.")
    if status.st_size > MAX_FILE_BYTES:
        raise BadInput(
            f"the {role} is past the limit of {MAX_FILE_BYTES // 1024**3} GiB. Split or reduce it."
        )


def _label(product: Product, kind: Format) -> Label | None:
    if kind is not Format.PICTURE and (cause := refusal(product.data.name)):
        raise BadInput(cause)
    if kind in {Format.WEB_PAGE, Format.GIT_POINTER}:
        raise BadInput(_NOT_IMAGES[kind])
    if product.label is None:
        if kind not in {Format.PICTURE, Format.PDS3, Format.VICAR}:
            raise BadInput(_NOT_IMAGES.get(kind, _UNKNOWN))
        if kind is Format.PICTURE:
            return None
    label = open_label(product.label or product.data)
    with as_damage("the label"):
        named = label.data_name()
    if named and fold(named) != fold(product.data.name):
        check_pointer(named)
        if product.label is None or not were_renamed(product.label.name, product.data.name, named):
            raise BadInput(f"the label describes {printable(named)}. Add that file with it.")
    return label
