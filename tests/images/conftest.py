import numpy as np
import pytest
from PIL import Image

from scoti.demo.scenes import draw_scene
from scoti.images.picture import open_picture
from scoti.images.products import Product


@pytest.fixture(scope="session")
def colour():
    """A small scene that is not square, so that swapped axes show."""
    pixels = np.array(draw_scene("float-rocks", 1).image.resize((160, 120)))
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def grey(colour):
    return colour[..., 1]


@pytest.fixture
def difference(tmp_path):
    """The mean gap, in grey levels, between a product's picture and that of a plain 8-bit PNG."""

    def measure(product, pixels):
        reference = tmp_path / "reference.png"
        Image.fromarray(pixels).save(reference)
        product = product if isinstance(product, Product) else Product(product)
        picture, expected = open_picture(product), open_picture(Product(reference))
        assert (picture.height, picture.width) == pixels.shape[:2]
        return np.abs(np.asarray(picture.image, float) - np.asarray(expected.image)).mean()

    return measure
