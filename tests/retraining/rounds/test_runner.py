import subprocess
import sys
from contextlib import closing

import pytest

from scoti.demo.scenes import draw_scene
from scoti.errors import Conflict, NotFound
from scoti.hosting import Mode
from scoti.retraining.rounds.records import Records
from scoti.retraining.rounds.runner import MOST_ATTEMPTS, WORK
from scoti.retraining.rounds.verdict import Check, Verdict
from scoti.storage.claims import claim, claims
from scoti.storage.database import open_database
from scoti.v1 import retraining_pb2 as pb
from scoti.v1.archive_pb2 import GetArchiveStatusRequest, TeachTermRequest
from scoti.v1.image_pb2 import TermExample
from scoti.v1.scoring_pb2 import DescribeIndexRequest
from tests.retraining.archives import (
    SERVICES,
    accept,
    add_copy,
    add_pictures,
    ended_round,
    rounds,
    status,
)
from tests.waiting import wait_until


@pytest.fixture
def database(settings):
    with closing(open_database(settings)) as database:
        yield database


@pytest.fixture
def client(deploy):
    return deploy(*SERVICES, mode=Mode.COMMAND).client


def leave_a_round(database, **values):
    """What a service that was killed leaves behind."""
    records = Records(database)
    records.start(None, 60, "ada")
    with claim(database, WORK) as holder:
        records.update(1, holder, state="running", **values)


def test_an_archive_with_no_captions_has_nothing_to_learn_from(client):
    with pytest.raises(Conflict, match="nothing to learn from"):
        client.retraining.StartRound(pb.StartRoundRequest())
    with pytest.raises(NotFound, match="no round 1"):
        client.retraining.GetRound(pb.GetRoundRequest(number=1))


def test_replicas_that_start_a_round_together_get_the_same_one(any_stores):
    with closing(open_database(any_stores)) as database:
        records = Records(database)

        started = [records.start(None, 50, name) for name in ("ada", "bea")]

        assert started[0] == started[1] == records.newest()
        assert records.cancel("cy").reason == "Cancelled by cy."
        with pytest.raises(Conflict, match="none to cancel"):
            records.cancel("cy")


def test_a_round_that_keeps_killing_its_service_is_given_up_and_counts_as_tried(client, database):
    leave_a_round(database, attempts=MOST_ATTEMPTS)

    client.retraining.StartRound(pb.StartRoundRequest())

    assert ended_round(client).state == pb.Round.STATE_FAILED
    assert status(client).next_round_at == 90


def test_a_round_does_not_replace_a_version_that_went_live_while_it_ran(client, database, tmp_path):
    check = Check(name="BLEU-4", images=30, parent_score=0.5, version_score=0.6, least_score=0.5)
    verdict = Verdict(
        checks=[check],
        evidence="",
        held_out_captions=30,
        parent_metrics={},
        version_metrics={},
        new_terms=[],
    )
    live, version = status(client).live_version, add_copy(client, tmp_path / "round-1")
    leave_a_round(database, parent="earlier", version=version, verdict=verdict.model_dump_json())

    client.retraining.StartRound(pb.StartRoundRequest())

    ended = ended_round(client)
    assert ended.state == pb.Round.STATE_REJECTED
    assert f"{live} went live in place of earlier" in ended.reason
    assert status(client).live_version == live


@pytest.mark.slow
def test_two_replicas_run_one_round_on_an_archive_of_mostly_votes(
    deploy, scenes, tmp_path, monkeypatch
):
    monkeypatch.setenv("SCOTI_RETRAIN_FLOOR", "12")
    client = deploy(*SERVICES, "scoring").client
    deploy(*SERVICES)
    paths = [path for path, _ in scenes]
    images = add_pictures(client, paths, tmp_path / "added", held_out=False)
    tracks, holes = ([i for i in images if kind in i.name] for kind in ("tracks", "drill"))
    marks = [TermExample(image_id=image.id, shows_term=True) for image in holes]
    client.archive.TeachTerm(TeachTermRequest(term="hematite", examples=marks))
    voted = [image for image in images if image not in tracks][:10]
    accept(client, [(image, image.output.caption, image.output.caption) for image in voted])
    assert (status(client).accepted_captions, list(rounds(client))) == (10, [])

    accept(client, [(i, f"{i.output.caption} with jarosite", i.output.caption) for i in tracks])

    def is_over():
        # A request that the swap dropped would raise here.
        assert len(list(client.caption(paths[:1]))) == 1
        return any(round_.HasField("end_time") for round_ in rounds(client))

    wait_until(is_over)
    [ended] = rounds(client)
    assert ended.state == pb.Round.STATE_PROMOTED, ended.reason
    assert set(ended.new_terms) == {"hematite", "jarosite"}
    assert (status(client).live_version, status(client).next_round_at) == ("round-1", 18)
    assert len(client.retraining.ListVersions(pb.ListVersionsRequest()).versions) == 2

    draw_scene("wheel-tracks", 7).image.save(tmp_path / "unseen.png")
    [unseen] = add_pictures(client, [tmp_path / "unseen.png"], tmp_path / "added", held_out=True)
    sequence = client.archive.GetArchiveStatus(GetArchiveStatusRequest()).sequence
    client.scoring.DescribeIndex(DescribeIndexRequest(min_sequence=sequence))
    matches = client.search("jarosite", limit=3).matches
    assert unseen.id in [one.id for match in matches for one in (match, *match.repeats)]


@pytest.mark.slow
def test_a_killed_round_is_taken_over_and_its_worse_version_is_rejected(
    deploy, client, database, settings, scenes, tmp_path
):
    # A parent that claims to have seen little learns wrong captions at the full rate.
    live = add_copy(client, tmp_path / "pliable", trained_on=1)
    client.retraining.PromoteVersion(pb.PromoteVersionRequest(version=live))
    paths = [path for path, _ in scenes]
    held_out = add_pictures(client, paths, tmp_path / "added", held_out=True)
    training = add_pictures(client, paths[:8], tmp_path / "added", held_out=False)
    accept(client, [(image, image.output.caption, "") for image in held_out])
    accept(client, [(image, "rover wheel under the sun", "") for image in training])
    command = [sys.executable, "-m", "scoti", "models", "retrain", "--data", settings.data]
    with subprocess.Popen(command) as first:
        wait_until(lambda: status(client).unfinished_round.step == "Reading images")
        first.kill()
    with database.write() as connection:
        connection.execute(claims.update().values(expires=0))

    deploy(*SERVICES)

    ended = ended_round(client)
    assert (ended.number, ended.state) == (1, pb.Round.STATE_REJECTED)
    assert ended.reason.startswith("BLEU-4 went from")
    assert ended.version_metrics["CIDEr"] < ended.parent_metrics["CIDEr"]
    assert status(client).live_version == live
    assert ended.version in [
        version.name
        for version in client.retraining.ListVersions(pb.ListVersionsRequest()).versions
    ]


def test_cancelling_stops_a_round_that_is_running(client, database, settings, scenes, tmp_path):
    images = add_pictures(client, [scenes[0][0]], tmp_path / "added", held_out=False)
    accept(client, [(image, "sand", "") for image in images])
    client.retraining.StartRound(pb.StartRoundRequest())
    wait_until(lambda: status(client).unfinished_round.step)

    client.retraining.CancelRound(pb.CancelRoundRequest())

    def released():
        with claim(database, WORK) as holder:
            return holder

    wait_until(released)
    assert ended_round(client).state == pb.Round.STATE_CANCELLED
    assert len(client.retraining.ListVersions(pb.ListVersionsRequest()).versions) == 1
    assert not list(settings.data.glob("cache/rounds/*"))
