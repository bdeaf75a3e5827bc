from itertools import count, cycle, islice

import pytest

from scoti.images.picture import open_picture
from scoti.images.products import Product
from scoti.images.views import model_views
from scoti.models.version import STARTER, ModelVersion
from scoti.retraining.rounds.curriculum import Curriculum
from scoti.retraining.rounds.material import Material
from scoti.retraining.split import is_validation
from scoti.retraining.training.features import FeatureCache
from scoti.retraining.training.prediction import predict
from scoti.terms.glossary import load_glossary


class Drawn:
    """The drawn scenes as features, with what the starter says of them, under any number of ids."""

    def __init__(self, scenes, folder):
        self.starter = ModelVersion.open(STARTER)
        cache = FeatureCache(folder, self.starter.encoder_weights())
        views = {path.name: model_views(open_picture(Product(path))) for path, _ in scenes}
        self.files = [cache.files(name, lambda v=v: v.pixels[0]) for name, v in views.items()]
        self.said = predict(self.starter, self.files)
        self._scene_of, self._fresh = {}, map(str, count())

    def ids(self, number, *, held_out=False):
        """New ids, for the scenes in turn from the first."""
        ids = list(islice((i for i in self._fresh if is_validation(i) == held_out), number))
        self._scene_of.update(zip(ids, cycle(range(len(self.files))), strict=False))
        return ids

    def caption(self, image):
        return self.said.captions[self._scene_of[image]]

    def probability(self, image, term):
        return self.said.term_probabilities[self._scene_of[image], self.starter.terms.index(term)]

    def curriculum(self, captions, uncaptioned=(), taught=None, parent=None):
        material = Material(captions, taught or {}, list(uncaptioned))
        features = {image: self.files[self._scene_of[image]] for image in material.image_ids}
        return Curriculum.of(material, features, parent or self.starter, load_glossary())


@pytest.fixture(scope="session")
def drawn(scenes, tmp_path_factory):
    return Drawn(scenes, tmp_path_factory.mktemp("features"))
