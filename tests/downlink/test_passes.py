import io
import shutil
import socket
import sqlite3
from contextlib import closing

import pytest
from PIL import Image

from scoti.errors import BadInput, Conflict, NotFound
from scoti.images.products import Product
from scoti.v1 import archive_pb2, onboard_pb2
from scoti.v1 import downlink_pb2 as pb
from tests.downlink import calls
from tests.downlink.calls import AMPLE, delivered, run_pass, submit, upload, waiting


def bits(*files):
    return 8 * sum(file.stat().st_size for file in files)


def ask_for(client, name, **options):
    return client.downlink.RequestImage(pb.RequestImageRequest(name=name, **options))


def original(client, image):
    request = archive_pb2.ReadImageRequest(id=image.image_id, form="FORM_ORIGINAL")
    return [reply.chunk for reply in client.archive.ReadImage(request)]


def test_a_pass_brings_every_caption_and_then_the_match_into_the_archive(
    link_up, any_stores, of_kind
):
    client = link_up(any_stores).client
    [tracks, _], others = of_kind("wheel-tracks"), of_kind("layered") + of_kind("drill")
    upload(client, *others, tracks)
    asked = submit(client, "wheel tracks", quota=1)

    ended = run_pass(client, budget := bits(tracks) + 4000, novelty=0)

    assert (ended.state, ended.captions, ended.images) == (ended.STATE_COMPLETE, 5, 1)
    assert ended.caption_bits > 0
    assert ended.image_bits == bits(tracks) <= budget - ended.caption_bits
    [image] = delivered(client, asked.id)
    assert image.reason.startswith('matches "wheel tracks"')
    assert original(client, image)[0].data == tracks.read_bytes()
    assert calls.task(client, asked.id).notice.startswith("Finished: 1 image arrived")
    assert {image.name for image in waiting(client)} == {file.name for file in others}
    assert all(image.caption and image.reason for image in waiting(client))
    assert calls.link_status(client).rover.waiting_bits == bits(*others)


def test_captions_and_thumbnails_count_against_the_budget_and_go_on_in_the_next_pass(ends, scenes):
    client, files = ends.client, [path for path, _ in scenes[:10]]
    upload(client, *files)

    first = run_pass(client, 1500, thumbnails=True)
    assert 0 < first.captions < len(files)
    assert first.caption_bits <= 1500
    assert "before every caption" in first.notes[0]

    second = run_pass(client, 40_000, thumbnails=True)
    assert first.captions + second.captions == len(files)
    assert 0 < second.thumbnail_bits <= 10_000
    assert second.caption_bits + second.thumbnail_bits + second.image_bits <= 40_000
    shown = [image for image in waiting(client) if image.has_thumbnail]
    webps = [client.downlink.ReadThumbnail(pb.ReadThumbnailRequest(key=i.key)).webp for i in shown]
    assert 8 * sum(map(len, webps)) == second.thumbnail_bits
    assert max(Image.open(io.BytesIO(webps[0])).size) == 64

    run_pass(client, 40_000, thumbnails=True)
    assert sum(image.has_thumbnail for image in waiting(client)) > len(shown)


def test_an_image_that_is_asked_for_goes_first_and_over_several_passes_if_it_must(ends, of_kind):
    client, [drill, _] = ends.client, of_kind("drill")
    upload(client, *of_kind("wheel-tracks"), drill)
    submit(client, "wheel tracks")
    with pytest.raises(NotFound, match="after a pass has brought its caption"):
        ask_for(client, drill.name)
    run_pass(client, 4000)

    ask_for(client, drill.name)
    part = bits(drill) * 2 // 5
    passes = [run_pass(client, part) for _ in range(3)]

    assert [ended.images for ended in passes] == [0, 0, 1]
    assert sum(ended.image_bits for ended in passes) == bits(drill)
    assert max(ended.image_bits for ended in passes) <= part
    [image] = delivered(client)
    assert original(client, image)[0].data == drill.read_bytes()


def test_an_unfinished_image_resumes_before_one_that_is_asked_for_later(ends, of_kind):
    client, (small, large) = ends.client, sorted(of_kind("drill"), key=bits)
    upload(client, small, large)
    run_pass(client, 4000)
    ask_for(client, large.name)
    run_pass(client, 8)
    ask_for(client, small.name)

    # The odd bit is no room for the other image.
    assert run_pass(client, bits(large) - 16 + 1).images == 0
    run_pass(client, AMPLE)

    assert [image.name for image in delivered(client)] == [large.name, small.name]


def test_a_copy_of_what_an_earlier_pass_sent_waits_behind_a_new_subject(ends, of_kind, tmp_path):
    client, [tracks, _], [drill, _] = ends.client, of_kind("wheel-tracks"), of_kind("drill")
    submit(client, "wheel tracks")
    upload(client, tracks)
    run_pass(client, AMPLE)
    with Image.open(tracks) as image:
        image.crop((2, 1, *image.size)).save(again := tmp_path / "again.jpg", quality=92)
    upload(client, again, drill)

    run_pass(client, max(bits(again), bits(drill)) + 2000)

    assert [image.name for image in delivered(client)] == [tracks.name, drill.name]
    assert [image.reason for image in waiting(client)] == [f"repeats {tracks.name}"]


def test_a_cut_pass_keeps_what_arrived_and_only_one_pass_runs_at_a_time(ends, of_kind):
    client, [drill, _] = ends.client, of_kind("drill")
    upload(client, drill)
    started = calls.start_pass(client, AMPLE, rate=2000)
    next(latest for latest in calls.watch(client, started) if latest.image_bits)
    with pytest.raises(Conflict, match="A pass is running"):
        calls.start_pass(client, AMPLE)

    client.downlink.CutPass(pb.CutPassRequest(number=started.number))
    *_, cut = calls.watch(client, started)

    assert (cut.state, cut.notes) == (cut.STATE_CUT, ["The link was cut on request."])
    assert calls.link_status(client).rover.waiting_images == 1
    assert run_pass(client, AMPLE).image_bits == bits(drill) - cut.image_bits
    assert original(client, delivered(client)[0])[0].data == drill.read_bytes()


def test_an_image_that_is_damaged_at_either_end_is_not_delivered(ends, of_kind, settings):
    client, [drill, _] = ends.client, of_kind("drill")
    upload(client, drill)
    run_pass(client, 2000)
    ask_for(client, drill.name)
    run_pass(client, 8000)
    with closing(sqlite3.connect(settings.data / "scoti.db")) as ground, ground:
        ground.execute("UPDATE downlink_pieces SET data = zeroblob(length(data))")
    assert "failed its checksum" in run_pass(client, AMPLE).notes[0]

    [copy] = ends.rover_data.glob(f"waiting/*/{drill.name}")
    copy.write_bytes(drill.read_bytes()[:-1] + b"?")
    ended = run_pass(client, AMPLE)
    assert "damaged or gone" in ended.notes[0]
    assert (ended.image_bits, delivered(client)) == (0, [])
    with pytest.raises(Conflict, match="still waits"):
        ends.rover.onboard.ConfirmImage(onboard_pb2.ConfirmImageRequest(number=1, checksum="0"))

    shutil.copy(drill, copy)
    run_pass(client, AMPLE)
    assert original(client, delivered(client)[0])[0].data == drill.read_bytes()


def test_a_detached_label_travels_with_its_data_file(ends, of_kind, tmp_path):
    with Image.open(of_kind("drill")[0]) as image:
        (data := tmp_path / "RAW.IMG").write_bytes(image.convert("L").resize((64, 64)).tobytes())
    (label := tmp_path / "RAW.LBL").write_text(
        'PDS_VERSION_ID = PDS3\nRECORD_TYPE = FIXED_LENGTH\nRECORD_BYTES = 64\n^IMAGE = "RAW.IMG"\n'
        "OBJECT = IMAGE\nLINES = 64\nLINE_SAMPLES = 64\nSAMPLE_BITS = 8\n"
        "SAMPLE_TYPE = UNSIGNED_INTEGER\nEND_OBJECT = IMAGE\nEND\n"
    )
    upload(ends.client, Product(data, label))
    run_pass(ends.client, 2000)
    ask_for(ends.client, "RAW.IMG")

    passes = [run_pass(ends.client, budget) for budget in (800, 8000, AMPLE)]

    assert sum(ended.image_bits for ended in passes) == bits(data, label)
    [chunk] = original(ends.client, delivered(ends.client)[0])
    assert (chunk.data, chunk.label) == (data.read_bytes(), label.read_bytes())


@pytest.mark.slow
def test_a_taught_term_works_in_a_task(ends, of_kind):
    client, [shown, wanted] = ends.client, of_kind("drill")
    known = [shown, *(of_kind(kind)[0] for kind in ("layered", "dunes", "pebbles"))]
    with pytest.raises(BadInput, match='"widget"'):
        submit(client, "widget")
    upload(client, *known)
    run_pass(client, AMPLE)
    examples = [
        {"image_id": image.image_id, "shows_term": image.name == shown.name}
        for image in delivered(client)
    ]
    client.archive.TeachTerm(archive_pb2.TeachTermRequest(term="widget", examples=examples))
    upload(client, of_kind("layered")[1], of_kind("dunes")[1], wanted)

    asked = submit(client, "widgets")
    run_pass(client, AMPLE, novelty=0)

    assert delivered(client, asked.id)[0].name == wanted.name


def test_another_rover_starts_a_new_catalogue_and_what_was_delivered_stays(link_up, of_kind):
    first, [sent, left] = link_up().client, of_kind("drill")
    upload(first, sent)
    run_pass(first, AMPLE)
    upload(first, left)
    run_pass(first, 2000)

    second, [new, _] = link_up(rover_folder="another").client, of_kind("dunes")
    upload(second, new)
    run_pass(second, AMPLE)

    assert [image.name for image in delivered(second)] == [sent.name, new.name]
    assert waiting(second) == []


def test_a_pass_with_no_rover_at_the_address_is_cut_and_says_why(deploy, settings):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        client = deploy(
            "downlink", settings=settings.model_copy(update={"onboard_address": address})
        )
        ended = run_pass(client.client, AMPLE)
    assert ended.state == ended.STATE_CUT
    assert f"{address} does not answer" in ended.notes[0]
