"""The commands as a shell runs them."""

import json
import re
import subprocess
import sys

import httpx
import pytest

from scoti.demo.scenes import EXAMPLE_SEARCHES
from tests.stack.programs import Process


@pytest.fixture
def scoti(settings):
    def run(*arguments, status=0):
        command = [sys.executable, "-m", "scoti", *map(str, arguments), "--data", settings.data]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_add_names_what_it_skipped_and_show_and_remove_work_on_the_rest(scoti, folder):
    min(folder.iterdir()).rename(folder / "[red]\x1b[2J.jpg")
    (folder / "empty.jpg").touch()
    added = scoti("add", folder, "--json", status=3)
    assert sorted(line["outcome"] for line in records(added)) == ["added"] * 3 + ["skipped"]
    assert "empty.jpg" in added.stderr

    [shown] = records(scoti("show", "[red]\x1b[2J.jpg", "--json"))
    assert (shown["width"], shown["height"], shown["sol"]) == (512, 384, None)
    printed = scoti("show", shown["id"]).stdout
    assert "[red]" in printed
    assert "\x1b" not in printed

    elsewhere = f"/another/folder/{shown['name']}"
    assert "not in the archive" in scoti("remove", shown["id"], elsewhere, status=1).stderr
    assert "Removed 1 image." in scoti("remove", shown["id"]).stderr


def test_a_folder_with_no_images_and_a_wrong_setting_are_explained(scoti, tmp_path, monkeypatch):
    assert "no images were found" in scoti("add", tmp_path, status=1).stderr
    monkeypatch.setenv("SCOTI_MAX_CALLS", "many")
    assert "SCOTI_MAX_CALLS" in scoti("show", "a.jpg", status=1).stderr


@pytest.mark.slow
def test_shards_together_hold_each_file_once(scoti, scenes):
    folder = scenes[0][0].parent
    parts = [records(scoti("add", folder, "--shard", f"{at}/2", "--json")) for at in range(2)]
    assert all(parts)
    names = sorted(line["name"] for part in parts for line in part)
    assert names == sorted(path.name for path, _ in scenes)


@pytest.mark.slow
def test_the_demo_finds_the_right_scenes_and_serves_them_beside_a_command(
    scoti, settings, tmp_path
):
    log = tmp_path / "log"
    ports = ["--listen", "127.0.0.1:0", "--web-listen", "127.0.0.1:0"]
    with Process(
        [sys.executable, "-m", "scoti", "demo", "--data", settings.data, *ports], log
    ) as demo:
        demo.wait_until(lambda: "zenodo.org" in log.read_text(), "the demo is done")
        output = log.read_text()
        for query, kind in EXAMPLE_SEARCHES.items():
            assert re.search(rf'"{query}"\n +[\d.]+ +drawn-{kind}-', output)
        web, api = re.search(r"Web app +(\S+)\n +gRPC API +(\S+)", output).groups()
        assert "Sign in" in httpx.get(web, follow_redirects=True, trust_env=False).text

        scoti("remove", "drawn-drill-hole-000.jpg")
        assert (
            "no image"
            in scoti("show", "drawn-drill-hole-000.jpg", "--server", api, status=1).stderr
        )
        scoti("backup", tmp_path / "backup.zip")
        scoti("restore", tmp_path / "backup.zip", "--replace")
        assert demo.stop() == 0
