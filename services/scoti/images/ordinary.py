"""JPEG, PNG, TIFF, WebP, GIF and BMP, whatever the file's name says that it is."""

from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from scoti.errors import BadInput
from scoti.images.bayer import fits_a_sensor
from scoti.images.limits import Admit
from scoti.images.raster import Raster, missing_values
from scoti.images.tiling import reduction

# `admit` takes the place of Pillow's guard, which is below the size of real mosaics.
Image.MAX_IMAGE_PIXELS = None

_FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP"]
_PNG_DEPTH_BYTE = 24
_GDAL_NO_DATA_TAG = 42113
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Decoded:
    """An L or RGB image, perhaps reduced, or deeper pixels. `size` is the stored one."""

    pixels: Image.Image | Raster
    size: tuple[int, int]
    turn: Image.Transpose | None = None

    @property
    def is_reduced(self) -> bool:
        return isinstance(self.pixels, Image.Image) and self.pixels.size != self.size

    @classmethod
    def of(cls, raster: Raster, turn: Image.Transpose | None = None) -> "Decoded":
        return cls(raster, (raster.values.shape[1], raster.values.shape[0]), turn)


def decode(path: Path, admit: Admit, *, full: bool) -> Decoded:
    with path.open("rb") as file:
        head = file.read(_PNG_DEPTH_BYTE + 1)
    if head[:2] in {b"II", b"MM"} and (deep := _deep_tiff(path, admit)):
        return deep
    try:
        image = Image.open(path, formats=_FORMATS)
    except UnidentifiedImageError as error:
        raise ValueError("its header cannot be read") from error
    with image:
        size = image.size
        is_deep = image.format == "PNG" and head[_PNG_DEPTH_BYTE] == 16
        admit(*size, 2 * len(image.getbands()) if is_deep else 4)
        if is_deep:
            return Decoded.of(_deep_png(path), _turn(image))
        # Grey frames are decoded whole, since reducing them would erase a Bayer pattern.
        if not full and not (image.mode == "L" and fits_a_sensor(*size)):
            factor = reduction(*size)
            image.draft(None, (max(1, size[0] // factor), max(1, size[1] // factor)))
        image.load()
        if image.format == "TIFF":
            # Pillow has already turned it.
            return Decoded(_flatten(image), image.size)
        return Decoded(_flatten(image), size, _turn(image))


def _turn(image: Image.Image) -> Image.Transpose | None:
    return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))


def _flatten(image: Image.Image) -> Image.Image:
    """Transparent parts become black, like the gaps in a mission's mosaics."""
    if image.has_transparency_data:
        flat, layer = Image.new("RGB", image.size), image.convert("RGBA")
        flat.paste(layer, mask=layer)
        return flat
    return image if image.mode in {"L", "RGB"} else image.convert("RGB")


def _deep_png(path: Path) -> Raster:
    """Pillow keeps only the high byte of 16-bit colour, which is black for 12-bit data."""
    import imagecodecs

    values = np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))
    return Raster(_drop_alpha(values) if values.shape[2] in {2, 4} else values)


def _deep_tiff(path: Path, admit: Admit) -> Decoded | None:
    """None if the TIFF has the 8-bit pixels and the layout that Pillow reads well."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        page, kinds = file.pages.first, tifffile.PHOTOMETRIC
        # Some writers put a preview before the picture.
        if follows_preview := page.is_reduced and len(file.pages) > 1:
            page = file.pages.get(1).aspage()
        # GIS programs save bands as one grey channel with extra ones.
        has_bands = page.photometric == kinds.MINISBLACK and page.samplesperpixel > 2
        is_bytes = page.bitspersample <= 8 and page.sampleformat == tifffile.SAMPLEFORMAT.UINT
        if is_bytes and not (has_bands or follows_preview):
            return None
        readable = {kinds.MINISWHITE, kinds.MINISBLACK, kinds.RGB, kinds.SEPARATED, kinds.CFA}
        if page.dtype is None or page.dtype.kind not in "uif" or page.photometric not in readable:
            raise BadInput("this TIFF's kind of pixel is not supported. Save it as grey or RGB.")
        depth = page.imagedepth * page.samplesperpixel * page.dtype.itemsize
        admit(page.imagewidth, page.imagelength, depth)
        admit(page.tilewidth or 1, page.tilelength or 1, depth)
        ends = (sum(part) for part in zip(page.dataoffsets, page.databytecounts, strict=True))
        # tifffile would fill missing strips with zeros.
        if max(ends) > path.stat().st_size or len(page.dataoffsets) < prod(page.chunked):
            raise ValueError("its last rows are missing")
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        values = planes[0] if len(planes) == 1 else planes[..., 0].transpose(1, 2, 0)
        if page.photometric == kinds.SEPARATED:
            paper = 1 - values.astype(np.float32) / (2**page.bitspersample - 1)
            values = paper[..., :3] * paper[..., 3:4]
        elif any(page.extrasamples) or (page.photometric == kinds.RGB and page.extrasamples):
            values = _drop_alpha(values)
        missing = missing_values([page.tags.valueof(_GDAL_NO_DATA_TAG)], values.dtype)
        raster = Raster(values, missing, inverted=page.photometric == kinds.MINISWHITE)
        return Decoded.of(raster, _TURNS.get(page.tags.valueof("Orientation")))


def _drop_alpha(values: NDArray[Any]) -> NDArray[Any]:
    colour = values[..., :-1]
    colour[values[..., -1] == 0] = 0
    return colour
