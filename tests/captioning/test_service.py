import json
import queue
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from PIL import Image

from scoti.captioning.sending import caption_paths
from scoti.errors import BadInput, NotFound, Overloaded, Unavailable
from scoti.hosting import Mode, host_services
from scoti.images.picture import open_picture
from scoti.images.products import Product
from scoti.images.views import model_views
from scoti.models.version import STARTER, ModelVersion
from scoti.rpc.file_chunks import chunks_of
from scoti.rpc.image_messages import floats, views_message
from scoti.settings import Settings
from scoti.storage.model_store import ModelStore
from scoti.storage.store import open_store
from scoti.v1 import captioning_pb2 as pb
from scoti.v1.archive_pb2 import SetLiveModelRequest
from scoti.v1.image_pb2 import ImageViews
from tests.captioning.versions import damaged_starter, shouting_starter


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Captioning alone, with no archive."""
    settings = Settings(data=tmp_path_factory.mktemp("data"), listen="127.0.0.1:0")
    with host_services(["captioning"], settings, Mode.UP) as running:
        yield running.client


@pytest.fixture(scope="module")
def scene(scenes):
    return lambda kind: next(path for path, _ in scenes if kind in path.name)


def views_of(path):
    return views_message(model_views(open_picture(Product(path))))


def probabilities(reply):
    return {term.term: term.probability for term in reply.terms}


def test_a_callers_files_get_the_terms_that_they_show(client, scene):
    veined, dunes = caption_paths(client, [str(scene("veined")), str(scene("dunes"))])
    assert (veined.name, dunes.name) == (scene("veined").name, scene("dunes").name)
    assert probabilities(veined)["bedrock"] > 0.5 > probabilities(dunes)["bedrock"]
    assert "sand" in dunes.caption
    assert veined.version == ModelVersion.open(STARTER).name
    assert (veined.width, veined.height) == Image.open(scene("veined")).size
    assert sorted(veined.terms, key=lambda term: -term.probability) == list(veined.terms)


def test_a_bad_file_is_named_and_does_not_stop_the_rest(client, scene, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(scene("dunes").read_bytes()[:300])
    sources = [tmp_path / "cut.jpg", tmp_path / "gone.jpg", scene("dunes")]
    replies = {reply.name: reply for reply in caption_paths(client, list(map(str, sources)))}
    assert "cut.jpg" in replies["cut.jpg"].skip_cause
    assert "gone.jpg" in replies["gone.jpg"].skip_cause
    assert replies[scene("dunes").name].caption


def test_a_caller_may_wait_for_each_answer_before_it_sends_the_next_file(client, scenes):
    requests = queue.Queue()
    replies = client.captioning.Caption(iter(requests.get, None), timeout=120)
    for path, _ in scenes[:2]:
        for chunk in chunks_of(Product(path)):
            requests.put(pb.CaptionRequest(chunk=chunk))
        assert next(replies).name == path.name
    requests.put(None)
    assert list(replies) == []


def test_when_a_replica_dies_in_a_call_the_other_files_go_to_the_next(client, scenes):
    class DiesAfterEachAnswer:
        captioning = property(lambda self: self)

        def Caption(self, requests):
            yield next(client.captioning.Caption(requests))
            raise Unavailable("Socket closed")

    paths = [path for path, _ in scenes[:3]]
    replies = caption_paths(DiesAfterEachAnswer(), list(map(str, paths)))
    assert [reply.name for reply in replies] == [path.name for path in paths]


def test_a_full_queue_is_refused_over_grpc(deploy, monkeypatch, scene):
    monkeypatch.setenv("SCOTI_CAPTIONING_QUEUE", "4")
    monkeypatch.setenv("SCOTI_CAPTIONING_WORKERS", "1")
    call = deploy("captioning").client.captioning.CaptionViews
    request = pb.CaptionViewsRequest(images=[views_of(scene("dunes"))] * 12)
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(call, request) for _ in range(4)]
    assert {type(each.exception()) for each in calls} == {type(None), Overloaded}


def test_a_picture_gets_the_same_answer_alone_and_among_others(client, scenes):
    images = [views_of(path) for path, _ in scenes[:6]]
    together = client.captioning.CaptionViews(pb.CaptionViewsRequest(images=images)).outputs
    for image, output in zip(images, together, strict=True):
        [alone] = client.captioning.CaptionViews(pb.CaptionViewsRequest(images=[image])).outputs
        assert floats(alone.term_probabilities) == pytest.approx(
            floats(output.term_probabilities), abs=0.03
        )


def test_a_term_points_at_the_tile_of_a_panorama_that_shows_it(client, scene, tmp_path):
    panorama = Image.new("RGB", (4 * 512, 512))
    for place, kind in enumerate(["dunes", "dunes", "dunes", "drill-hole"]):
        panorama.paste(Image.open(scene(kind)).resize((512, 512)), (512 * place, 0))
    panorama.save(tmp_path / "panorama.png")
    [reply] = caption_paths(client, [str(tmp_path / "panorama.png")])
    hole = next(term for term in reply.terms if term.term == "drill hole")
    assert hole.probability > 0.5
    assert hole.tile.left >= 0.5


def test_each_word_of_a_caption_has_a_map_of_attention(client, scene):
    request = pb.ExplainCaptionRequest(views=views_of(scene("veined")))
    reply = client.captioning.ExplainCaption(request)
    assert [word.word for word in reply.words] == reply.caption.split() != []
    for word in reply.words:
        assert len(word.attention) == reply.grid**2
        assert sum(word.attention) == pytest.approx(1, abs=1e-3)


def test_an_unknown_version_and_malformed_views_are_refused(client):
    with pytest.raises(NotFound, match="no model version v99"):
        client.captioning.CaptionViews(pb.CaptionViewsRequest(version="v99"))
    with pytest.raises(BadInput, match="bytes of pixels"):
        client.captioning.CaptionViews(pb.CaptionViewsRequest(images=[ImageViews(pixels=b"x")]))


def test_captioning_leaves_all_cores_to_a_thread_that_trains(client, scene):
    usual = torch.get_num_threads()
    list(caption_paths(client, [str(scene("dunes"))]))
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == usual


@pytest.mark.slow
def test_a_swap_fails_no_request_and_a_damaged_version_never_goes_live(
    deploy, settings, scene, tmp_path
):
    client = deploy("archive", "captioning").client
    models = ModelStore(open_store(settings), tmp_path / "cache")
    models.put(shouting_starter(tmp_path))
    models.put(damaged_starter(tmp_path))
    request = pb.CaptionViewsRequest(images=[views_of(scene("dunes"))])
    swapped = threading.Event()

    def caption():
        return client.captioning.CaptionViews(request).outputs[0]

    def keep_calling():
        outputs = []
        while not swapped.wait(0.05):
            outputs.append(caption())
        return outputs

    before = caption()
    with ThreadPoolExecutor() as pool:
        meanwhile = pool.submit(keep_calling)
        try:
            client.archive.SetLiveModel(SetLiveModelRequest(version="shouting"))
            with pytest.raises(BadInput, match="damaged"):
                client.archive.SetLiveModel(SetLiveModelRequest(version="damaged"))
        finally:
            swapped.set()
    assert caption().version == "shouting"
    for output in [*meanwhile.result(), caption()]:
        shouts = output.version == "shouting"
        assert output.caption == (before.caption.upper() if shouts else before.caption)


@pytest.mark.slow
def test_the_command_prints_json_names_what_it_skipped_and_makes_no_archive(scene, tmp_path):
    (tmp_path / "empty.png").touch()
    arguments = [scene("dunes"), tmp_path / "empty.png", "--json", "--data", tmp_path / "data"]
    command = [sys.executable, "-m", "scoti", "caption", *arguments]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    [record] = map(json.loads, run.stdout.splitlines())
    assert record["name"] == scene("dunes").name
    assert record["terms"]["sand"] > 0.5
    assert (run.returncode, "empty.png" in run.stderr) == (3, True)
    assert not list((tmp_path / "data").glob("*.db"))


def test_the_service_starts_without_importing_torch(tmp_path):
    script = (
        "import sys; from scoti.hosting import host_services; from scoti.settings import Settings\n"
        "with host_services(['captioning'], Settings()): sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
