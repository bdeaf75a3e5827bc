"""From decoded pixels to a picture: restore Bayer colour, stretch the contrast and reduce."""

import numpy as np
from PIL import Image, ImageChops

from scoti.images import bayer
from scoti.images.ordinary import Decoded
from scoti.images.raster import Raster
from scoti.images.stretch import (
    as_floats,
    grey_step,
    stretch_bytes,
    stretch_raster,
    with_unlabelled_gaps,
)
from scoti.images.tiling import reduction


def may_hide_bayer(decoded: Decoded) -> bool:
    """Whether a frame is grey, though it may have been saved as a colour JPEG."""
    image = decoded.pixels
    return isinstance(image, Image.Image) and bayer.fits_a_sensor(*decoded.size) and _is_grey(image)


def _is_grey(image: Image.Image) -> bool:
    if image.mode == "L":
        return True
    red, green, blue = image.resize((32, 32), Image.Resampling.NEAREST).split()
    return not any(ImageChops.difference(green, other).getbbox() for other in (red, blue))


def develop(decoded: Decoded, full: bool, known: bayer.Pattern | None) -> Image.Image:
    pixels, factor = decoded.pixels, reduction(*decoded.size)
    if isinstance(pixels, Raster):
        if not _is_plain_bytes(pixels):
            pixels = with_unlabelled_gaps(pixels)
            image = stretch_raster(_with_colour(pixels, known), factor, grey_step(pixels))
            return image if full else image.reduce(factor)
        # Labels give 0 or 255 as "missing" in 8-bit data, where they are shadow and glare too.
        values = pixels.values
        planes = [Image.fromarray(plane) for plane in values.transpose(2, 0, 1)]
        pixels = Image.merge("L" if len(planes) == 1 else "RGB", planes)
    if pixels.size != decoded.size:
        factor = max(1, round(factor * pixels.width / decoded.size[0]))
    elif bayer.fits_a_sensor(*pixels.size) and _is_grey(pixels):
        grey = np.asarray(pixels.getchannel(0))
        if pattern := bayer.find_pattern(grey, known):
            pixels = Image.fromarray(bayer.demosaic(grey, pattern))
    sample = pixels.reduce(factor) if factor > 1 else pixels
    return stretch_bytes(pixels if full else sample, sample)


def _is_plain_bytes(raster: Raster) -> bool:
    values = raster.values
    return values.dtype == np.uint8 and values.shape[2] in {1, 3} and not raster.inverted


def _with_colour(raster: Raster, known: bayer.Pattern | None) -> Raster:
    height, width, bands = raster.values.shape
    sample = raster.values[::16, ::16]
    if bayer.fits_a_sensor(width, height) and (bands == 1 or (sample == sample[..., :1]).all()):
        grey = as_floats(raster, np.s_[:, :, :1])[..., 0]
        if pattern := bayer.find_pattern(np.nan_to_num(grey), known):
            return Raster(bayer.demosaic(grey, pattern))
    return raster
