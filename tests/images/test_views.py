import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from scoti.images.limits import MAX_VIEWS
from scoti.images.picture import open_picture
from scoti.images.products import Product
from scoti.images.tiling import tile_boxes
from scoti.images.views import model_views
from tests.images.mission_files import write_pds3


@pytest.mark.parametrize(
    "size", [(16, 16), (192, 64), (1024, 1024), (1648, 1200), (1200, 1648), (5120, 3840)]
)
def test_a_camera_frame_is_one_view(size):
    assert tile_boxes(*size) == [(0, 0, 1, 1)]


@pytest.mark.parametrize("size", [(4096, 1024), (700, 3000), (20000, 5000)])
def test_a_panorama_is_never_squashed(size):
    boxes = np.array(tile_boxes(*size)) * (2 * size)
    assert boxes[:, 2] - boxes[:, 0] == pytest.approx(boxes[:, 3] - boxes[:, 1])


def test_a_square_that_is_larger_than_any_common_sensor_is_tiled():
    assert len(tile_boxes(1500, 1500)) > 1


@pytest.mark.parametrize(
    ("name", "tiled"),
    [("Site_Mosaic.jpg", True), ("pano-3.png", True), ("pancam.jpg", False), ("a.img", True)],
)
def test_a_small_mosaic_is_tiled_in_full_detail_when_it_is_called_one(tmp_path, name, tiled):
    stripes = 150 - np.indices((896, 896))[0].astype(np.uint8) % 2 * 100
    if name.endswith(".img"):
        write_pds3(tmp_path / name, stripes, top="MAP_PROJECTION_TYPE = CYLINDRICAL")
    else:
        Image.fromarray(stripes).convert("RGB").save(tmp_path / name, quality=95)
    views = model_views(open_picture(Product(tmp_path / name)))
    assert (len(views.boxes) > 1) == tiled
    assert (views.pixels[-1].std() > 50) == tiled


@settings(derandomize=True, deadline=None)
@given(
    st.integers(1, 250_000),
    st.integers(1, 30_000),
    st.floats(0.001, 0.999),
    st.floats(0.001, 0.999),
)
def test_few_enough_tiles_cover_every_point(width, height, x, y):
    boxes = np.array(tile_boxes(width, height))
    assert 1 <= len(boxes) <= MAX_VIEWS
    assert 0 <= boxes.min() < boxes.max() <= 1
    assert ((boxes[:, :2] <= (x, y)) & (boxes[:, 2:] >= (x, y))).all(axis=1).any()


def test_a_tile_shows_the_part_that_its_box_names(tmp_path):
    mosaic = Image.new("RGB", (3000, 1000), (150, 90, 60))
    mosaic.paste((0, 0, 255), (2250, 500, 2750, 1000))
    mosaic.save(tmp_path / "mosaic.jpg")
    views = model_views(open_picture(Product(tmp_path / "mosaic.jpg")))
    blue = views.boxes[views.pixels[..., 2].mean(axis=(1, 2)) > 240] * (3000, 1000, 3000, 1000)
    assert blue[0] == pytest.approx([2250, 500, 2750, 1000])
    assert blue.min(axis=0)[:2] == pytest.approx([2250, 500])


def test_the_empty_border_of_a_mosaic_is_not_looked_at(tmp_path):
    mosaic = Image.new("L", (1600, 400))
    mosaic.paste(128, (0, 0, 800, 400))
    mosaic.save(tmp_path / "mosaic.png")
    boxes = model_views(open_picture(Product(tmp_path / "mosaic.png"))).boxes
    assert len(boxes) > 1
    assert boxes[:, 0].max() < 0.5
