import time

import pytest

from scoti.downlink.ground.commander import Commander
from scoti.downlink.tasks import Task, parse_task
from scoti.errors import BadInput, Conflict, Forbidden, NotFound
from scoti.rpc.callers import Caller, Role
from scoti.storage.database import open_database
from scoti.terms.glossary import load_glossary
from scoti.terms.query import parse_query
from scoti.v1 import downlink_pb2 as pb
from scoti.v1.planning_pb2 import DownlinkTask
from tests.downlink import calls


@pytest.fixture
def client(deploy):
    return deploy("archive", "downlink").client


def update(client, task_id, **fields):
    request = pb.UpdateTaskRequest(id=task_id, task=fields, update_mask={"paths": list(fields)})
    return client.downlink.UpdateTask(request).status


def test_a_task_can_be_changed_field_by_field_until_it_is_cancelled(client):
    first = calls.submit(client, "veins", weight=2, quota=5)
    changed = update(client, first.id, quota=7)
    assert changed.task == DownlinkTask(text="veins", weight=2, quota=7)
    assert update(client, first.id, text="mudstone", quota=0).task.quota == 0
    assert "broadened" in calls.task(client, first.id).notes[0]

    cancelled = client.downlink.CancelTask(pb.CancelTaskRequest(id=first.id)).status
    assert cancelled.state == cancelled.STATE_CANCELLED
    with pytest.raises(Conflict, match="cancelled"):
        update(client, first.id, quota=1)
    with pytest.raises(NotFound):
        update(client, 99, quota=1)


def test_a_task_expires_and_a_later_expiry_brings_it_back(client, monkeypatch):
    now = int(time.time())
    first = calls.submit(client, "veins", expire_time={"seconds": now + 3600})
    monkeypatch.setattr(time, "time", lambda: now + 3601)
    assert calls.task(client, first.id).notice == "Expired after 0 images arrived."
    again = update(client, first.id, expire_time={"seconds": now + 7200})
    assert again.state == again.STATE_ACTIVE


def test_a_retried_submission_makes_one_task_and_pages_list_each_task_once(client):
    for name in "aabc":
        client.downlink.SubmitTask(pb.SubmitTaskRequest(task={"text": "sand"}, request_id=name))
    first = client.downlink.ListTasks(pb.ListTasksRequest(page_size=2))
    rest = client.downlink.ListTasks(pb.ListTasksRequest(page_token=first.next_page_token))
    ids = [status.id for status in (*first.tasks, *rest.tasks)]
    assert (len(first.tasks), len(set(ids)), len(ids), rest.next_page_token) == (2, 3, 3, "")
    with pytest.raises(BadInput, match="page token"):
        client.downlink.ListTasks(pb.ListTasksRequest(page_token="1 OR 1"))


def test_a_bad_task_is_refused_with_its_cause(client):
    for fields, cause in [
        ({"text": " "}, "characters of text"),
        ({"text": "veins" * 500}, "characters of text"),
        ({"text": "vains"}, 'Did you mean "veins"'),
        ({"text": "veins", "weight": 0}, "weight"),
        ({"text": "veins", "weight": float("nan")}, "weight"),
        ({"text": "veins", "quota": -1}, "quota"),
        ({"text": "veins", "expire_time": {"seconds": 1}}, "has passed"),
        ({"text": "veins", "expire_time": {"seconds": 2**60}}, "9999"),
    ]:
        with pytest.raises(BadInput, match=cause):
            calls.submit(client, **fields)
    assert not client.downlink.ListTasks(pb.ListTasksRequest()).tasks


def test_only_its_owner_or_an_expert_cancels_a_task_and_a_hundred_can_be_active(settings):
    database, glossary = open_database(settings), load_glossary()
    commander = Commander(database, lambda text: parse_query(text, {"sand"}, glossary))
    owner, sand = Caller("first", Role.ANNOTATOR), DownlinkTask(text="sand")
    ids = [commander.submit(owner, sand, "").id for _ in range(100)]
    with pytest.raises(Conflict, match="Cancel one first"):
        commander.submit(owner, sand, "")
    with pytest.raises(Forbidden):
        commander.cancel(Caller("second", Role.ANNOTATOR), ids[0])
    commander.cancel(Caller("third", Role.EXPERT), ids[0])
    commander.cancel(owner, ids[1])
    assert commander.submit(owner, sand, "").owner == "first"
    database.close()


def test_a_weight_and_a_quota_can_be_typed_among_the_words():
    assert parse_task("wheel Weight: 2.5 tracks quota=3") == Task("wheel tracks", 2.5, 3)
    with pytest.raises(BadInput, match="each with a number"):
        parse_task("veins quota:many")
