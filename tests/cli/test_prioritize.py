import json
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from scoti import lessons
from scoti.cli.main import app
from scoti.errors import BadInput, NotFound
from scoti.hosting import Mode
from scoti.v1.archive_pb2 import SetLiveModelRequest
from tests.archive.calls import store_another_version


@pytest.fixture
def prioritize(settings):
    def run(*arguments):
        words = ["prioritize", *map(str, arguments), "--json", "--data", str(settings.data)]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()], result.stderr

    return run


def copy_kinds(scenes, folder, *kinds):
    folder.mkdir(exist_ok=True)
    chosen = [next(path for path, _ in scenes if kind in path.name) for kind in kinds]
    return [folder / shutil.copy(path, folder) for path in chosen]


def test_matches_go_before_repeats_and_no_blank_or_corrupt_frame_goes_at_all(
    prioritize, scenes, tmp_path
):
    folder = tmp_path / "rover"
    tracks, veins, drill, _ = copy_kinds(scenes, folder, "tracks", "veined", "drill", "dunes")
    with Image.open(tracks) as image:
        image.crop((3, 2, *image.size)).save(folder / "again.png")
    Image.new("L", (256, 256)).save(folder / "blank.jpg")
    static = np.random.default_rng(0).integers(0, 256, (256, 256), np.uint8)
    Image.fromarray(static).save(folder / "static.jpg")
    (folder / "cut.jpg").write_bytes(tracks.read_bytes()[:200])

    tasks = ["--task", "wheel tracks weight:2", "--task", "veins"]
    order, said = prioritize(folder, *tasks, "--budget", "1 GB", "--must-send", drill)

    names = [image["name"] for image in order]
    assert names[0] == drill.name
    assert names.index(tracks.name) < names.index(veins.name) < names.index("again.png")
    assert not {"blank.jpg", "static.jpg", "cut.jpg"} & set(names)
    assert [image["bits"] for image in order] == [8 * (folder / n).stat().st_size for n in names]
    assert order[1]["reason"].startswith('matches "wheel tracks"')
    assert "Skipped cut.jpg" in said


def test_what_was_sent_before_is_not_sent_again_and_the_budget_holds(prioritize, scenes, tmp_path):
    files = copy_kinds(scenes, tmp_path / "rover", "tracks", "veined", "dunes")
    copy_kinds(scenes, tmp_path / "sent", "tracks")
    budget = max(file.stat().st_size for file in files[1:])
    order, _ = prioritize(
        *files, "--task", "wheel tracks; veins", "--budget", f"{budget}B", "--novelty", "0",
        "--sent", tmp_path / "sent",
    )  # fmt: skip
    assert [image["name"] for image in order] == [files[1].name]


def test_images_with_one_name_and_size_are_told_apart(prioritize, scenes, tmp_path):
    for day, (path, _) in zip(("sent", "rover/a", "rover/b"), scenes, strict=False):
        (tmp_path / day).mkdir(parents=True)
        with Image.open(path) as image:
            image.resize((128, 128)).save(tmp_path / day / "frame.tif")
    order, _ = prioritize(
        tmp_path / "rover", "--task", "veins", "--budget", "1GB", "--sent", tmp_path / "sent",
        "--must-send", tmp_path / "rover/b/frame.tif",
    )  # fmt: skip
    told = [(image["name"], image["cause"] == "must_send") for image in order]
    assert told == [("b/frame.tif", True), ("a/frame.tif", False)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--task", "veins", "--budget", "500"], "ambiguous"),
        (["--task", "veins", "--budget", "5MB", "--novelty", "10"], "such as 0.2 or 20%"),
        (["--task", "", "--budget", "5MB"], "A task needs"),
        (["--task", "vains", "--budget", "5MB"], 'Did you mean "veins"'),
        (["--task", "veins", "--budget", "5MB"], "no image is there"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(prioritize, tmp_path, options, cause):
    with pytest.raises((BadInput, NotFound), match=cause):
        prioritize(tmp_path, *options)


def test_a_term_taught_in_another_space_is_refused_and_not_misread(
    prioritize, deploy, settings, folder
):
    client = deploy("archive", "captioning", mode=Mode.COMMAND).client
    first, *_ = client.add([folder])
    lessons.teach(client, "white seams", {first.image_id: True})
    store_another_version(settings, "second", new_space=True)
    client.archive.SetLiveModel(SetLiveModelRequest(version="second"))
    with pytest.raises(BadInput, match="taught under another model"):
        prioritize(folder, "--task", "white seams", "--budget", "1 GB")
