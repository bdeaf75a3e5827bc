"""One deployment of the small overlay with TLS, with two replicas of each ground service."""

import itertools
import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from loadtests.load import USERS, swarm
from scoti.client import Client
from scoti.errors import Unavailable
from scoti.hosting import GROUND_SERVICES
from scoti.rpc.callers import request_id
from scoti.settings import Settings
from scoti.storage.model_store import ModelStore
from scoti.storage.store import open_store
from scoti.v1 import accounts_pb2, annotation_pb2, archive_pb2, downlink_pb2, retraining_pb2
from scoti.v1.scoring_pb2 import SearchRequest
from tests.captioning.versions import shouting_starter
from tests.stack.cluster import ADMIN_PASSWORD, Cluster, image_python
from tests.stack.manifests import containers, render
from tests.waiting import wait_until

pytestmark = pytest.mark.stack

SEARCH = "/scoti.v1.ScoringService/Search"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres, s3):
    folder = tmp_path_factory.mktemp("cluster")
    manifests = render("small", ["add-images", "tls"], scratch=folder)
    with Cluster(manifests, folder, postgres, s3) as cluster, pytest.MonkeyPatch.context() as patch:
        for proxy in ("grpc_proxy", "https_proxy", "http_proxy"):
            patch.delenv(proxy, raising=False)
        cluster.start(*manifests.named("Deployment"), *GROUND_SERVICES)
        yield cluster


@pytest.fixture(scope="module")
def client(cluster, scenes):
    """The first admin's client, once the Job's shards have added the scenes."""

    def add_shard(index, pod):
        pod.volumes["images"] = scenes[0][0].parent
        shard = pod.start(JOB_COMPLETION_INDEX=str(index)).main
        assert shard.wait() == 0, shard.last_words()

    job = cluster.manifests.named("Job")["add-images"]["spec"]
    pods = [cluster.new_pod("add-images") for _ in range(job["completions"])]
    with ThreadPoolExecutor(job["parallelism"]) as pool:
        list(pool.map(add_shard, itertools.count(), pods))
    client = cluster.client()
    signing_in = accounts_pb2.SignInRequest(name="admin", password=ADMIN_PASSWORD)
    return client.acting_as(client.accounts.SignIn(signing_in).session.token)


def status(client):
    return client.archive.GetArchiveStatus(archive_pb2.GetArchiveStatusRequest())


def search(client, query):
    request = SearchRequest(query=query, min_sequence=status(client).sequence)
    return client.scoring.Search(request).matches


def promote(client, version):
    client.retraining.PromoteVersion(retraining_pb2.PromoteVersionRequest(version=version))


@contextmanager
def under_load(client, paths):
    """Captions and searches without a pause. Leaving the block raises if any call failed."""
    done, captions = threading.Event(), []

    def caption():
        while not done.is_set():
            captions.extend(client.caption(paths))

    def find():
        while not done.wait(0.01):
            assert client.search("sand").matches

    with ThreadPoolExecutor(4) as pool:
        callers = [pool.submit(work) for work in (caption, caption, find, find)]

        def until(condition, what):
            def going_and_met():
                assert not [caller.result() for caller in callers if caller.done()]
                return condition()

            wait_until(going_and_met, what)

        try:
            yield captions, until
        finally:
            done.set()
    for caller in callers:
        caller.result()


def test_only_the_images_that_need_torch_have_it(cluster):
    script = "from importlib.util import find_spec; print(bool(find_spec('torch')))"
    assert subprocess.check_output([image_python("scoti"), "-c", script]) == b"False\n"
    heavy = {
        name
        for name, pod in cluster.manifests.pods().items()
        if any("scoti-torch" in container["image"] for container in containers(pod))
    }
    assert heavy == {"onboard", "retraining", "triton"}


def test_what_the_job_added_is_found_in_the_api_and_the_web_app(cluster, client, scenes):
    assert status(client).images == len(scenes)
    best = search(client, "drill hole")[0]
    assert "drill-hole" in best.name
    assert cluster.pods["triton"][0].metric("nv_inference_count_total") >= len(scenes)
    web = f"https://{cluster.pods['web'][0].address('http')}"
    with httpx.Client(
        base_url=web, verify=False, trust_env=False, follow_redirects=True
    ) as browser:
        assert "password" in browser.get("/").text


def test_a_call_without_tls_is_not_answered(cluster):
    address, token = cluster.pods["archive"][0].address("grpc"), cluster.secret["token"]
    with Client(address, token) as plain, pytest.raises(Unavailable):
        status(plain)


def test_a_request_id_follows_a_call_through_the_services_logs(cluster, client, scenes):
    traced = request_id.set("follow-me")
    list(client.caption([scenes[0][0]]))
    request_id.reset(traced)

    def logged(name):
        lines = (line for pod in cluster.pods[name] for line in pod.main.log.open())
        return [json.loads(line)["event"] for line in lines if "follow-me" in line]

    wait_until(lambda: logged("captioning"), "the call is in the log")
    assert logged("captioning") == ["/scoti.v1.CaptioningService/Caption"]
    assert logged("archive") == ["/scoti.v1.ArchiveService/GetLiveModel"]


def test_the_load_tests_mix_runs_with_no_failure(cluster, client):
    environment = cluster.client_environment()
    calls = swarm(USERS["mix"], environment, users=10, seconds=6, rate=40)
    assert {"Search", "Caption", "Vote"} <= calls.keys()
    assert [error for rpc in calls.values() for error in rpc.errors] == []


def test_a_downlink_brings_the_rovers_images_into_the_archive(client):
    link = client.downlink
    link.LoadRover(downlink_pb2.LoadRoverRequest(drawn_scenes=10))
    link.SubmitTask(downlink_pb2.SubmitTaskRequest(task={"text": "sand"}))
    started = link.StartPass(downlink_pb2.StartPassRequest(policy={"budget_bits": 3_000_000}))
    *_, last = link.WatchPass(downlink_pb2.WatchPassRequest(number=started.started.number))
    assert last.latest.state == downlink_pb2.Pass.STATE_COMPLETE, last.latest.notes
    delivered = link.ListRoverImages(downlink_pb2.ListRoverImagesRequest()).images
    assert 0 < len(delivered) == last.latest.images < 10
    for image in delivered:
        archived = client.archive.GetImage(archive_pb2.GetImageRequest(reference=image.image_id))
        assert archived.image.size_bytes * 8 == image.bits


def test_votes_train_a_version_that_goes_live_on_triton_and_can_be_rolled_back(client, scenes):
    for path, scene in scenes:
        image = client.archive.GetImage(archive_pb2.GetImageRequest(reference=path.name)).image
        text = scene.caption + (
            " and hoodoos" if "layered" in path.name or "nodules" in path.name else ""
        )
        client.annotation.Vote(annotation_pb2.VoteRequest(image_id=image.id, text=text))
    assert sum(1 + len(match.repeats) for match in search(client, "hoodoos")) == 4

    before = status(client).live_version
    number = client.retraining.StartRound(retraining_pb2.StartRoundRequest()).round.number

    def finished():
        latest = client.retraining.GetRound(retraining_pb2.GetRoundRequest(number=number)).round
        return latest if latest.HasField("end_time") else None

    trained = wait_until(finished, "the round is over")
    assert trained.version, trained.reason
    if status(client).live_version == before:
        promote(client, trained.version)
    [reply] = client.caption([scenes[0][0]])
    assert reply.version == trained.version
    assert trained.new_terms and set(trained.new_terms) <= {term.term for term in reply.terms}
    wait_until(lambda: status(client).images_by_version.get(before, 0) == 0, "all is recaptioned")

    client.retraining.RollBack(retraining_pb2.RollBackRequest())
    assert next(client.caption([scenes[0][0]])).version == before


def test_each_container_stays_within_the_memory_that_it_requests(cluster, client):
    for name in cluster.manifests.named("Deployment"):
        pod = cluster.pods[name][0]
        for container in containers(pod.template):
            request = container["resources"]["requests"]["memory"]
            allowed = int(request[:-2]) * {"Mi": 2**20, "Gi": 2**30}[request[-2:]]
            used = pod.processes[container["name"]].private_bytes()
            assert used < allowed, f"{name}/{container['name']}"


def test_no_request_fails_while_replicas_stop_die_and_join_and_the_model_changes(
    cluster, client, scenes, tmp_path
):
    captioning, scoring, triton = (cluster.pods[n] for n in ("captioning", "scoring", "triton"))
    store = open_store(Settings(store_url=cluster.store_url))
    ModelStore(store, tmp_path / "cache").put(shouting_starter(tmp_path))

    def calls(slot):
        views = captioning[slot].metric("scoti_captioning_views_total")
        return views, scoring[slot].metric("scoti_rpc_seconds_count", method=SEARCH)

    with under_load(client, [path for path, _ in scenes[:2]]) as (captions, until):

        def both_serve(slot):
            views, searches = calls(slot)
            until(lambda: calls(slot)[0] > views + 2, f"captioning {slot} gets calls")
            until(lambda: calls(slot)[1] > searches + 2, f"scoring {slot} gets calls")

        both_serve(0)
        both_serve(1)
        promote(client, "shouting")
        until(lambda: captions[-1].version == "shouting", "the new version answers")

        cluster.start("captioning", "scoring", "triton")
        both_serve(2)
        until(lambda: triton[1].metric("nv_inference_count_total"), "the new Triton gets calls")

        assert [pod.stop() for pod in (captioning[0], scoring[0])] == [0, 0]
        both_serve(1)
        for pod in (captioning[1], scoring[1], triton[0]):
            pod.kill()
        both_serve(2)

    assert {reply.version == "shouting" for reply in captions} == {False, True}
    assert all(reply.caption.isupper() == (reply.version == "shouting") for reply in captions)
