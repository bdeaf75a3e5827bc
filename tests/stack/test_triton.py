"""`scoti triton`, beside the model in this process."""

import os
import socket
import sys
from contextlib import ExitStack, suppress
from functools import partial

import numpy as np
import pytest
from tritonclient.grpc import InferenceServerClient

from scoti.captioning.captioner import Captioner
from scoti.captioning.settings import CaptioningSettings
from scoti.captioning.triton.demand import model_name
from scoti.captioning.triton.publisher import Publisher
from scoti.errors import BadInput, Unavailable
from scoti.images.picture import open_picture
from scoti.images.products import Product
from scoti.images.views import model_views
from scoti.models.version import STARTER, ModelVersion
from scoti.settings import Settings
from scoti.storage.model_store import ModelStore
from scoti.storage.store import open_store
from tests.captioning.versions import damaged_starter, shouting_starter
from tests.stack.programs import Process, free_port
from tests.waiting import wait_until

pytestmark = pytest.mark.stack


class LocalTriton(ExitStack):
    def __init__(self, folder, precision):
        super().__init__()
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        store = open_store(Settings(data=folder))
        self.models = ModelStore(store, folder / "cache")
        command = [sys.executable, "-m", "scoti", "triton", "--listen", self.address]
        variables = {"SCOTI_PRECISION": precision, "SCOTI_TRITON_INSTANCES": "1"}
        self._launch = partial(
            Process, [*command, "--data", folder], folder / "log", env=os.environ | variables
        )
        self.start()
        settings = CaptioningSettings(triton_address=self.address)
        self.captioner = self.enter_context(Captioner(settings, lambda: store))

    def start(self):
        self.process = self._launch()
        self.callback(self.process.stop)

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def describe(self, version, pictures):
        self.process.wait_until(self.listens, "Triton listens")
        return self.captioner.describe(version, pictures)


@pytest.fixture(scope="module")
def starter():
    return ModelVersion.open(STARTER)


@pytest.fixture(scope="module")
def pictures(scenes):
    return [model_views(open_picture(Product(path))) for path, _ in scenes]


@pytest.fixture(scope="module")
def triton(tmp_path_factory):
    with LocalTriton(tmp_path_factory.mktemp("triton"), "fp32") as triton:
        yield triton


@pytest.fixture(scope="module")
def in_process(starter, pictures):
    with Captioner(CaptioningSettings(precision="fp32")) as captioner:
        return captioner.describe(starter, pictures)


def stacked(descriptions, field):
    return np.stack([getattr(description, field) for description in descriptions])


def test_triton_gives_the_same_captions_in_fp32(triton, in_process, starter, pictures):
    served = triton.describe(starter, pictures)
    assert [each.caption for each in served] == [each.caption for each in in_process]
    for field in ("term_probabilities", "embedding"):
        assert stacked(served, field) == pytest.approx(stacked(in_process, field), abs=1e-4)
    assert served[0].attention == pytest.approx(in_process[0].attention, abs=1e-4)


def test_triton_in_bf16_is_within_the_stated_tolerance(in_process, starter, pictures, tmp_path):
    with LocalTriton(tmp_path, "bf16") as triton:
        served, exact = triton.describe(starter, pictures[:8]), in_process[:8]
    errors = abs(stacked(served, "term_probabilities") - stacked(exact, "term_probabilities"))
    cosines = (stacked(served, "embedding") * stacked(exact, "embedding")).sum(axis=1)
    assert 0 < errors.max() < 0.1
    assert errors.mean() < 0.005
    assert cosines.min() > 0.995
    assert not triton.listens()


def test_the_starter_is_published_on_a_store_that_has_no_bucket_yet(s3, starter, tmp_path):
    store = open_store(Settings(store_url="s3://untouched"))
    models = ModelStore(store, tmp_path / "cache")
    publisher = Publisher(store, models, tmp_path, CaptioningSettings())
    publisher.synchronise()
    assert [model.name for model in publisher.repository.iterdir()] == [model_name(starter)]


def test_a_damaged_version_is_refused_with_its_cause_and_others_go_on(
    triton, starter, pictures, tmp_path
):
    damaged = damaged_starter(tmp_path)
    triton.models.put(damaged)
    with pytest.raises(BadInput, match="weights are damaged"):
        triton.describe(damaged, pictures[:1])
    assert triton.describe(starter, pictures[:1])[0].caption


def test_a_version_that_was_withdrawn_comes_back_when_it_is_asked_for(
    triton, starter, pictures, tmp_path
):
    [first] = triton.describe(starter, pictures[:1])
    for name in ("one", "two", "three"):
        triton.models.put(version := shouting_starter(tmp_path, name))
        assert triton.describe(version, pictures[:1])[0].caption == first.caption.upper()
    with InferenceServerClient(triton.address) as server:
        wait_until(lambda: not server.is_model_ready(model_name(starter)), "it is withdrawn")
    assert triton.describe(starter, pictures[:1])[0].caption == first.caption


def test_captioning_says_when_triton_is_away_and_goes_on_when_it_is_back(triton, starter, pictures):
    [before] = triton.describe(starter, pictures[:1])
    assert triton.process.stop() == 0
    with pytest.raises(Unavailable, match=f"Triton at {triton.address} does not answer"):
        triton.captioner.describe(starter, pictures[:1])
    triton.start()

    def described():
        with suppress(Unavailable):
            return triton.describe(starter, pictures[:1])

    assert wait_until(described, "captioning recovers")[0].caption == before.caption
