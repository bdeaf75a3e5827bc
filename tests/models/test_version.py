import json
import shutil

import pytest

from scoti.errors import BadInput, NotFound, Unavailable
from scoti.models.captioner import Heads
from scoti.models.encoders import FOLDER_VARIABLE, find_weights
from scoti.models.version import MANIFEST, STARTER, WEIGHTS, ModelVersion


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STARTER, tmp_path / "copy")


def edit(folder, **fields):
    manifest = folder / MANIFEST
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | fields))


def test_the_packages_weights_are_under_25_megabytes():
    assert 0 < sum(f.stat().st_size for f in STARTER.parent.rglob("*.safetensors")) < 25_000_000


def test_padding_is_left_out_of_a_caption(starter):
    sand, ripples = starter.words.index("sand"), starter.words.index("ripples")
    assert starter.captions([[sand, ripples, 0, 0], [1, 0]]) == ["sand ripples", "unfamiliar image"]


def test_the_digest_follows_the_content_and_not_the_place(starter, copy):
    assert ModelVersion.open(copy).digest == starter.digest
    edit(copy, name="other")
    assert ModelVersion.open(copy).digest != starter.digest


def test_a_folder_that_is_no_version_is_named(tmp_path):
    with pytest.raises(NotFound, match="not a model version"):
        ModelVersion.open(tmp_path)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", "../up"),
        ("format", 2),
        ("terms", []),
        ("terms", ["sand", "sand"]),
        ("encoder", "alexnet"),
        ("shape", {"hidden": 10**9}),
    ],
)
def test_a_wrong_manifest_is_refused_with_the_field_at_fault(copy, field, value):
    edit(copy, **{field: value})
    with pytest.raises(BadInput, match=f"version.json: {field}"):
        ModelVersion.open(copy)


def test_weights_that_are_cut_short_are_refused(copy):
    (copy / WEIGHTS).write_bytes((copy / WEIGHTS).read_bytes()[:100_000])
    with pytest.raises(BadInput, match="damaged"):
        Heads.load(ModelVersion.open(copy))


def test_weights_that_are_not_numbers_are_refused(starter, copy):
    heads = Heads.load(starter)
    heads.term_head.shift[0] = float("nan")
    heads.write(starter.manifest, copy)
    with pytest.raises(BadInput, match="damaged"):
        Heads.load(ModelVersion.open(copy))


def test_a_bundle_carries_its_encoder(starter, tmp_path, monkeypatch):
    bundle = starter.bundle(tmp_path / "bundle")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "nothing"))
    assert bundle.encoder_weights().file.is_relative_to(bundle.folder)
    with pytest.raises(NotFound, match=r"Copy model\.safetensors of facebook/dinov2-small"):
        starter.encoder_weights()


def test_another_encoders_weights_are_refused(starter, tmp_path, monkeypatch):
    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(BadInput, match="not the encoder that version"):
        starter.encoder_weights()


def test_without_a_network_the_error_says_how_to_use_a_folder(tmp_path, monkeypatch):
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(Unavailable, match=FOLDER_VARIABLE):
        find_weights()
