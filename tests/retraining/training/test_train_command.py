import json

import pytest
from typer.testing import CliRunner

from scoti.cli.train import app
from scoti.errors import BadInput
from scoti.models.version import STARTER, ModelVersion


@pytest.fixture
def train(scenes, cache_folder, tmp_path):
    def run(rows, *options):
        (tmp_path / "captions.csv").write_text("\n".join(["image,caption,split", *rows]))
        arguments = [scenes[0][0].parent, "--captions", tmp_path / "captions.csv", *options]
        arguments += ["--out", tmp_path / "My model", "--cache", cache_folder]
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)

    return run


@pytest.mark.slow
def test_it_trains_past_a_missing_and_a_broken_image_and_leaves_test_images(
    train, scenes, tmp_path
):
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8\xff not a picture")
    splits = ["train", "train", "val", "test", "test"]
    captions = ["spherules", "spherules", "sand", "meteorite", "meteorite"]
    rows = [f"{p.name},{c},{s}" for (p, _), c, s in zip(scenes, captions, splits, strict=False)]
    rows += ["gone.jpg,sand,train", "broken.jpg,sand,train"]
    result = train(rows, tmp_path / "broken.jpg", "--from", "starter", "--epochs", 1, "--json")
    printed, version = json.loads(result.stdout), ModelVersion.open(tmp_path / "My model")
    assert (printed["name"], printed["trained_on"]) == ("My-model", 2)
    assert set(version.terms) - set(ModelVersion.open(STARTER).terms) == {"spherule"}
    assert "gone.jpg" in result.stderr and "broken.jpg" in result.stderr


def test_captions_of_other_images_are_refused(train):
    with pytest.raises(BadInput, match="no training caption for any of the images"):
        train(["elsewhere.jpg,sand,train"])
