import signal
import subprocess
import sys

import pytest

from scoti.errors import Unavailable
from scoti.hosting import Mode
from scoti.v1.archive_pb2 import RemoveImagesRequest
from tests.annotation.team import Team, on_both_databases
from tests.waiting import wait_until

KILLED_BEFORE_THE_ARCHIVE_HEARS = """
import os, signal, sys
from scoti.archive import edits
from scoti.cli.main import run
edits.set_accepted_captions = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
run()
"""


def test_a_kill_between_accepting_and_telling_the_archive_loses_nothing(settings, deploy, tmp_path):
    file = tmp_path / "ours.csv"
    file.write_text("image,caption\n0.jpg,frost\n")
    command = [sys.executable, "-c", KILLED_BEFORE_THE_ARCHIVE_HEARS, "import", file]
    assert subprocess.run([*command, "--data", settings.data]).returncode == -signal.SIGKILL
    team = Team(deploy("archive", "annotation", mode=Mode.COMMAND).client)
    assert team.image("0.jpg").accepted.text == "frost"


def test_a_vote_counts_while_the_archive_cannot_write_and_reaches_it_later(team, monkeypatch):
    def disk_is_full(*_):
        raise Unavailable("The disk is full.")

    image = team.image("0.jpg")
    with monkeypatch.context() as outage:
        outage.setattr("scoti.archive.edits.set_accepted_captions", disk_is_full)
        assert team.owner.vote(image, "frost").image.accepted.text == "frost"
        assert team.accepted(image).text == ""
    wait_until(lambda: team.accepted(image).text == "frost")


@on_both_databases
def test_a_caption_that_is_overtaken_on_its_way_does_not_undo_the_newer_one(team, monkeypatch):
    from scoti.archive import edits

    image, store = team.image("0.jpg"), edits.set_accepted_captions

    def overtaken(database, captions):
        monkeypatch.setattr(edits, "set_accepted_captions", store)
        team.owner.vote(image, "ice")
        store(database, captions)

    monkeypatch.setattr(edits, "set_accepted_captions", overtaken)
    team.owner.vote(image, "frost")
    wait_until(lambda: team.accepted(image).text == "ice")


@pytest.mark.slow
def test_an_image_that_is_removed_and_added_again_gets_its_caption_back(start, pictures):
    team = start("captioning")
    opened, queued = team.image("0.jpg"), team.image("1.jpg")
    for image in (opened, queued):
        team.owner.vote(image, "frost")
    team.client.archive.RemoveImages(RemoveImagesRequest(ids=[opened.id, queued.id]))
    assert "frost" not in team.owner.export_text()
    list(team.client.add([pictures]))
    team.owner.review(opened)
    assert team.accepted(opened).text == "frost"
    team.owner.lease()
    assert team.accepted(queued).text == "frost"
