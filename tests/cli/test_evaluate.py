import json

import pytest
from typer.testing import CliRunner

from scoti.cli.main import app
from scoti.errors import BadInput
from scoti.models.version import STARTER, ModelVersion


def evaluate(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)


def test_the_live_version_is_scored_on_the_kept_source_and_the_judged_images(
    deploy, folder, settings, tmp_path
):
    said = {c.name: c.caption for c in deploy("captioning").client.caption([folder])}
    captions, judgments = tmp_path / "captions.csv", tmp_path / "judgments.csv"
    rows = [f"{name},{text},kept\n{name},rover wheel,other" for name, text in said.items()]
    captions.write_text("\n".join(["image,caption,source", *rows, "elsewhere.jpg,sand,kept"]))
    judgments.write_text(f"query,image,relevant\nsand,{min(said)},1\nsand,elsewhere.jpg,0")
    (folder / "broken.jpg").write_text("not a picture")

    result = evaluate(
        *(folder, "--captions", captions, "--source", "kept", "--judgments", judgments),
        *("--json", "--data", settings.data),
    )

    report = json.loads(result.stdout)
    assert (report["version"], report["images"]) == (ModelVersion.open(STARTER).name, 3)
    assert report["captions"]["ROUGE-L"]["value"] == pytest.approx(1)
    assert list(report["queries"][0]["average_precision"]) == ["terms", "bleu", "bleu-smoothed"]
    assert "broken.jpg" in result.stderr
    assert "1 judged image" in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"), [((), "names none of the images"), (("--source", "x"), "are: people")]
)
def test_captions_that_fit_no_image_are_refused(folder, tmp_path, options, cause):
    (tmp_path / "captions.csv").write_text("image,caption,source\nelsewhere.jpg,sand,people")

    with pytest.raises(BadInput, match=cause):
        evaluate(folder, "--captions", tmp_path / "captions.csv", *options)


def test_it_needs_captions_or_judgments(folder):
    with pytest.raises(BadInput, match="--captions, --judgments or both"):
        evaluate(folder)
