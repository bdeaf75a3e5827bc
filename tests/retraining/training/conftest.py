import pytest

from scoti.images.products import Product
from scoti.models.encoders import find_weights
from scoti.retraining.training.dataset import CaptionedFile, examples_of
from scoti.retraining.training.features import FeatureCache


@pytest.fixture(scope="package")
def encoder():
    return find_weights()


@pytest.fixture(scope="package")
def cache_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("features")


@pytest.fixture(scope="package")
def examples(scenes, encoder, cache_folder):
    """Ten scenes, one of each kind, and then ten more of the same kinds."""
    files = [CaptionedFile(Product(path), "train", [scene.caption]) for path, scene in scenes]
    return examples_of(files, FeatureCache(cache_folder, encoder), 1, pytest.fail)[0]
