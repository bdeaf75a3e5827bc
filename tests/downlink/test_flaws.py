import numpy as np
import pytest
from PIL import Image

from scoti.downlink.flaws import flaw_of
from scoti.downlink.frames import Flaw
from scoti.images.picture import open_picture
from scoti.images.products import Product

RANDOM = np.random.default_rng(0)


def flaw_when_saved(pixels, path):
    Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8)).save(path)
    return flaw_of(open_picture(Product(path)).image, recognised=False)


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize(
    "pixels",
    [
        pytest.param(np.zeros((256, 256)), id="black"),
        pytest.param(np.full((256, 256, 3), (200, 120, 60)), id="one colour"),
        pytest.param(RANDOM.normal(8, 2, (256, 256)), id="dark noise"),
        pytest.param(RANDOM.uniform(0, 255, (256, 256, 3)), id="static"),
        pytest.param(RANDOM.uniform(0, 255, (1024, 1024)), id="large static"),
        pytest.param(RANDOM.uniform(0, 255, (64, 64)), id="small static"),
        pytest.param(RANDOM.uniform(0, 255, (256, 1)).repeat(256, 1), id="stripes"),
        pytest.param(np.linspace(0, 255, 256)[None].repeat(256, 0), id="ramp"),
        pytest.param(np.zeros((1, 1)), id="one pixel"),
    ],
)
def test_a_frame_that_shows_nothing_is_flawed(pixels, suffix, tmp_path):
    assert flaw_when_saved(pixels, tmp_path / f"frame.{suffix}") in (Flaw.BLANK, Flaw.NOISE)


@pytest.mark.parametrize("fill", [0, 128])
@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_a_frame_that_lost_its_lower_half_is_partly_missing(scenes, fill, suffix, tmp_path):
    pixels = np.array(scenes[0][1].image)
    pixels[len(pixels) // 2 + 3 :] = fill
    assert flaw_when_saved(pixels, tmp_path / f"frame.{suffix}") is Flaw.PARTLY_MISSING


def test_terrain_and_a_small_sun_in_a_black_sky_are_sound(scenes, tmp_path):
    pictures = [open_picture(Product(path)).image for path, _ in scenes]
    assert {flaw_of(picture, recognised=True) for picture in pictures} == {Flaw.NONE}
    disc = 255 * (np.hypot(*np.ogrid[-128:128, -128:128]) < 15)
    assert flaw_when_saved(disc, tmp_path / "sun.png") is Flaw.NONE
