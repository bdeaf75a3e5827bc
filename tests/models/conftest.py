import numpy as np
import pytest
import torch

from scoti.images.picture import open_picture
from scoti.images.products import Product
from scoti.images.views import model_views
from scoti.models.export import load_module
from scoti.models.version import STARTER, ModelVersion


@pytest.fixture(scope="package")
def starter():
    return ModelVersion.open(STARTER)


@pytest.fixture(scope="package")
def module(starter):
    return load_module(starter)


@pytest.fixture(scope="package")
def pixels_of():
    def read(paths):
        views = [model_views(open_picture(Product(path))).pixels[0] for path in paths]
        return torch.from_numpy(np.stack(views))

    return read


@pytest.fixture(scope="package")
def pixels(scenes, pixels_of):
    return pixels_of(path for path, _ in scenes)


@pytest.fixture(scope="package")
def outputs(module, pixels):
    return module(pixels)
