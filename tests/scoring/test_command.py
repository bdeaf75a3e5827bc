import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from scoti.cli.main import app


@pytest.fixture
def search(archive, settings):
    archive.add("veined.jpg", "bedrock with veins", bedrock=1, veins=0.75, sol=7)
    archive.add("plain\x1b[2J\n.jpg", "bedrock", bedrock=0.5)
    archive.add("sand.jpg", "sand", sand=1)
    return lambda *words: CliRunner().invoke(app, ["search", *words, "--data", str(settings.data)])


def test_json_gives_a_line_for_each_result_and_keeps_notes_apart(search):
    result = search("bedrock zork", "--json", "--all", "--limit", "5")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [line["score"] for line in lines] == [1, 0.5, 0]
    expected = {"id": "veined.jpg", "name": "veined.jpg", "caption": "bedrock with veins", "sol": 7}
    assert lines[0] | expected | {"terms": {"bedrock": 1}} == lines[0]
    assert '"zork" is unknown' in result.stderr


def test_unquoted_words_and_a_minus_are_the_query_and_names_cannot_steer_the_terminal(search):
    first, second = search("bedrock", "-veins").stdout.splitlines()
    assert first.startswith("0.500  plain")
    assert "\x1b" not in first
    assert second.endswith("(bedrock 1.00, veins 0.75)")


def test_a_list_that_the_limit_cut_short_says_so(search):
    assert "There are more" in search("bedrock", "--limit", "1").stderr
    assert "There are more" not in search("bedrock", "--limit", "2").stderr


def test_a_mistyped_option_is_not_taken_for_a_word(search):
    assert search("veins", "--limt", "3").exit_code == 2


def test_a_search_never_imports_torch(search, settings):
    line = [sys.executable, "-X", "importtime", "-m", "scoti", "search", "veins"]
    done = subprocess.run([*line, "--data", settings.data], capture_output=True, text=True)
    assert "veined.jpg" in done.stdout
    imported = {entry.rpartition("|")[2].strip() for entry in done.stderr.splitlines()}
    assert "scoti.scoring.answers" in imported
    assert "torch" not in imported


@pytest.mark.slow
def test_the_stub_of_the_native_module_matches_it():
    line = [sys.executable, "-m", "mypy.stubtest", "scoti._scorer"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
