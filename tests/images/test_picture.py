import io
import subprocess
import sys

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from scoti.demo.scenes import KINDS, draw_scene
from scoti.errors import BadInput
from scoti.images.picture import open_picture, picture_jpeg, preview_jpeg
from scoti.images.products import Product
from scoti.images.views import model_views
from tests.images.mission_files import bayer_mosaic


def shown(path, **options):
    return np.asarray(open_picture(Product(path), **options).image, dtype=float)


def saved(path, pixels, **options):
    Image.fromarray(pixels).save(path, **options)
    return path


@pytest.mark.parametrize(
    ("name", "mode", "tolerance"),
    [
        ("a.jpg", "RGB", 4),
        ("a.jpg", "CMYK", 4),
        ("a.png", "RGBA", 0),
        ("a.png", "P", 3),
        ("a.webp", "RGB", 4),
        ("a.webp", "RGBA", 4),
        ("a.tif", "RGB", 0),
        ("a.tif", "CMYK", 0),
        ("a.tif", "P", 3),
        ("a.gif", "P", 3),
        ("a.bmp", "RGB", 0),
    ],
)
def test_each_colour_form_gives_the_same_picture(
    tmp_path, colour, difference, name, mode, tolerance
):
    image = Image.fromarray(colour).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(tmp_path / name, **({} if name == "a.tif" else {"quality": 95}))
    assert difference(tmp_path / name, colour) <= tolerance


@pytest.mark.parametrize("mode", ["RGB", "LA", "P"])
def test_grey_is_the_same_in_any_mode(tmp_path, grey, difference, mode):
    Image.fromarray(grey).convert(mode).save(tmp_path / "a.png")
    assert difference(tmp_path / "a.png", grey) == 0


@pytest.mark.parametrize("scale", [257, 16, 1])
@pytest.mark.parametrize("bands", [1, 3, 4])
def test_sixteen_bit_files_keep_all_their_bits(tmp_path, colour, grey, difference, scale, bands):
    pixels = grey if bands == 1 else colour
    deep = pixels.astype(np.uint16) * scale
    if bands == 4:
        deep = np.dstack([deep, np.full(grey.shape, 65535, np.uint16)])
    kind = "minisblack" if bands == 1 else "rgb"
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    tifffile.imwrite(tmp_path / "a.tif", deep, photometric=kind, compression="lzw", byteorder=">")
    assert difference(tmp_path / "a.png", pixels) < 1
    assert difference(tmp_path / "a.tif", pixels) < 1


def test_planar_float_and_inverted_tiffs(tmp_path, colour, grey, difference):
    path = tmp_path / "a.tif"
    planes = colour.transpose(2, 0, 1).astype(np.float32) / 255
    tifffile.imwrite(path, planes, photometric="rgb", planarconfig="separate", tile=(64, 64))
    assert difference(path, colour) < 1
    tifffile.imwrite(path, (255 - grey).astype(np.uint16) * 257, photometric="miniswhite")
    assert difference(path, grey) < 1


def test_twelve_bit_data_in_a_small_part_of_its_range_is_visible(tmp_path, grey, difference):
    grey = grey - grey.min()
    assert difference(saved(tmp_path / "a.png", grey.astype(np.uint16) * 2 + 1800), grey) < 2


def test_what_lies_under_transparency_is_not_shown(tmp_path, colour):
    pixels = np.dstack([colour, np.full(colour.shape[:2], 255, np.uint8)])
    pixels[:40] = (0, 255, 0, 0)
    assert not shown(saved(tmp_path / "a.png", pixels))[:40].any()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_rotation_is_applied_once(tmp_path, colour, difference, suffix, orientation):
    image = Image.fromarray(colour)
    exif = image.getexif()
    exif[0x0112] = orientation
    image.save(tmp_path / f"a.{suffix}", exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(image))
    assert difference(tmp_path / f"a.{suffix}", upright) < 8


@pytest.mark.parametrize("pattern", ["RGGB", "GRBG", "GBRG", "BGGR"])
@pytest.mark.parametrize("form", ["grey.png", "rgb.png", "deep.png", "grey.jpg", "rgb.jpg"])
def test_a_bayer_mosaic_gets_its_colour_back(tmp_path, colour, difference, pattern, form):
    large = np.asarray(Image.fromarray(colour).resize((800, 600)))
    mosaic = bayer_mosaic(large, pattern)
    stored = {"grey": mosaic, "rgb": np.dstack([mosaic] * 3), "deep": mosaic * np.uint16(16)}
    path = saved(tmp_path / form, stored[form[:-4]], quality=95, compress_level=1)
    assert difference(path, large) < 3


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(16)])
def test_a_blue_sunset_stays_blue_when_the_camera_is_known(tmp_path, colour, difference, scale):
    sunset = np.asarray(Image.fromarray(colour).resize((800, 600)))[..., ::-1]
    path = tmp_path / "0123ML0000010020000345C00_DXXX.png"
    assert difference(saved(path, bayer_mosaic(sunset, "RGGB") * scale), sunset) < 3


def test_a_turned_copy_does_not_have_its_cameras_bayer_order(tmp_path, colour, difference):
    path = tmp_path / "0123ML0000010020000345C00_DXXX-r180.png"
    large = np.asarray(Image.fromarray(colour).resize((800, 600)))
    assert difference(saved(path, bayer_mosaic(large, "BGGR")), large) < 3


@pytest.mark.parametrize(
    ("dtype", "base", "fill"), [("u2", 0, 65535), ("u2", 5000, 0), ("f4", 0, -9999)]
)
def test_a_fill_value_that_nothing_declares_is_a_gap(tmp_path, grey, dtype, base, fill):
    values = grey.astype(dtype) * 4 + base
    values[:20] = fill
    tifffile.imwrite(tmp_path / "filled.tif", values)
    tifffile.imwrite(tmp_path / "cropped.tif", values[20:])
    filled = shown(tmp_path / "filled.tif")
    assert not filled[:20].any()
    assert np.array_equal(filled[20:], shown(tmp_path / "cropped.tif"))


def test_a_tiff_of_three_plain_bands_is_colour(tmp_path, colour, difference):
    tifffile.imwrite(tmp_path / "a.tif", colour, photometric="minisblack", planarconfig="contig")
    assert difference(tmp_path / "a.tif", colour) == 0


def test_a_preview_at_the_head_of_a_tiff_is_passed_over(tmp_path, colour, difference):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(colour[::8, ::8], subfiletype=1)
        file.write(colour)
    assert difference(tmp_path / "a.tif", colour) == 0


def test_grey_pictures_are_not_taken_for_bayer_mosaics(tmp_path):
    rows, columns = np.indices((64, 64))
    pictures = [np.asarray(draw_scene(kind, 0).image.convert("L")) for kind in KINDS[:4]]
    pictures += [rows + columns, 100 + rows % 2 * 50, 100 + (rows + columns) % 2 * 50]
    for pixels in pictures:
        result = shown(saved(tmp_path / "a.png", pixels.astype(np.uint8)))
        assert np.array_equal(result[..., 0], result[..., 2])


def test_a_dark_frame_is_brightened(tmp_path, grey):
    assert np.percentile(shown(saved(tmp_path / "a.png", grey // 3)), 99) > 220


@pytest.mark.parametrize("level", [2, 120, 240])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_a_flat_frame_does_not_become_loud_noise(tmp_path, level, scale):
    flat = np.random.default_rng(0).integers(level - 2, level + 3, (100, 100), dtype=np.uint8)
    assert shown(saved(tmp_path / "a.png", flat * scale)).std() < 8


def test_the_stretch_keeps_hue_and_saturation(tmp_path, colour):
    before = (colour // 2).mean(axis=(0, 1))
    after = shown(saved(tmp_path / "a.png", colour // 2)).mean(axis=(0, 1))
    assert after / after.sum() == pytest.approx(before / before.sum(), abs=0.01)


def test_the_model_the_preview_and_the_page_show_one_picture(tmp_path, colour):
    dark = np.asarray(Image.fromarray(colour // 3).resize((1600, 1200)))
    product = Product(saved(tmp_path / "a.jpg", dark, quality=95))
    picture = open_picture(product)
    preview = Image.open(io.BytesIO(preview_jpeg(picture)))
    page = Image.open(io.BytesIO(picture_jpeg(open_picture(product, full=True))))
    assert (picture.image.size, preview.size, page.size) == ((400, 300), (384, 288), (1600, 1200))
    (view,) = model_views(picture).pixels
    for image in preview, page:
        assert np.abs(np.asarray(image.resize((224, 224)), float) - view).mean() < 4


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (900, 1), (3, 2)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_tiny_and_thin_pictures_open(tmp_path, size, dtype):
    picture = open_picture(Product(saved(tmp_path / "a.png", np.full(size, 9, dtype))))
    assert model_views(picture).pixels.shape[1:] == (224, 224, 3)
    assert preview_jpeg(picture).startswith(b"\xff\xd8")


def test_content_outranks_the_extension(tmp_path, colour, difference):
    assert difference(saved(tmp_path / "a.jpg", colour, format="PNG"), colour) == 0


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "deep.png", "deep.tif"])
def test_a_truncated_picture_is_refused(tmp_path, grey, name):
    path = saved(tmp_path / name, grey * np.uint16(16) if "deep" in name else grey)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadInput, match=f"{name}: the image is damaged or cut short.*Download"):
        open_picture(Product(path))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"<!DOCTYPE html><title>404</title>", "web page"),
        (b"version https://git-lfs", "Git pointer"),
        (b"\x01\x02\x03" * 99, "no PDS label"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "is not JPEG"),
    ],
)
def test_a_mislabelled_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(BadInput, match=rf"a\.jpg: .*{cause}"):
        open_picture(Product(tmp_path / "a.jpg"))


def test_a_tiff_that_holds_fewer_rows_than_it_claims_is_refused(tmp_path, grey):
    tifffile.imwrite(tmp_path / "a.tif", grey * np.uint16(16), compression="zlib", rowsperstrip=8)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        tiff.pages.first.tags["ImageLength"].overwrite(240)
    with pytest.raises(BadInput, match="rows are missing"):
        open_picture(Product(tmp_path / "a.tif"))


def test_a_file_that_vanished_is_named(tmp_path):
    with pytest.raises(BadInput, match=r"gone\.jpg: it cannot be read .*still there"):
        open_picture(Product(tmp_path / "gone.jpg"))


def test_a_jpeg_needs_no_planetary_library_and_a_search_for_it_no_numpy(tmp_path, colour):
    saved(tmp_path / "a.jpg", colour)
    program = """
import sys, pathlib
from scoti.images.discovery import find_products
(product,) = find_products(["."], unpack_to=pathlib.Path("unused"))
assert not {"numpy", "PIL", "httpx"} & set(sys.modules)
from scoti.images.picture import open_picture
open_picture(product)
assert not {"pdr", "vicar", "tifffile", "imagecodecs"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 0
