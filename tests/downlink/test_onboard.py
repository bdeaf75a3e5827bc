import json
import shutil

import pytest

from scoti.errors import BadInput
from scoti.images.products import Product
from scoti.models.version import MANIFEST, STARTER, WEIGHTS, ModelVersion
from scoti.rpc.file_chunks import chunks_of
from scoti.storage.model_store import ModelStore
from scoti.storage.store import open_store
from scoti.v1 import downlink_pb2
from scoti.v1 import onboard_pb2 as pb
from tests.downlink.calls import AMPLE, delivered, run_pass, upload, waiting
from tests.waiting import wait_until


def rover_of(ends):
    return ends.rover.onboard.GetRover(pb.GetRoverRequest()).rover


def renamed_starter(folder, **changes):
    shutil.copytree(STARTER, folder)
    manifest = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps(manifest | {"name": "next", **changes}))
    return ModelVersion.open(folder)


def test_files_that_appear_in_the_camera_folder_are_queued_once_and_left_alone(
    ends, of_kind, settings
):
    camera, [drill, _] = ends.rover_data / "camera", of_kind("drill")
    shutil.copy(drill, camera / "a.jpg")
    shutil.copy(drill, camera / "b.jpg")
    (camera / "broken.jpg").write_bytes(drill.read_bytes()[:300])
    wait_until(lambda: rover_of(ends).images == 2)

    run_pass(ends.client, AMPLE)

    assert [image.name for image in delivered(ends.client)] == ["a.jpg"]
    [broken] = waiting(ends.client)
    assert (broken.name, broken.reason) == ("broken.jpg", "the frame is unreadable")
    assert len(list(camera.iterdir())) == 3

    ends.client.downlink.RequestImage(downlink_pb2.RequestImageRequest(name="broken.jpg"))
    run_pass(ends.client, AMPLE)
    place = delivered(ends.client)[-1].reason.rpartition(" ")[2].rstrip(".")
    assert open_store(settings).get(f"{place}/data") == drill.read_bytes()[:300]
    assert list((ends.rover_data / "waiting").iterdir()) == []


def test_an_upload_that_is_no_image_is_named_and_the_rest_are_taken(ends, of_kind, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a picture")
    loaded = upload(ends.client, tmp_path / "notes.jpg", *of_kind("drill"))
    assert loaded.added == 2
    assert [cause.partition(":")[0] for cause in loaded.skipped] == ["notes.jpg"]
    assert upload(ends.client, *of_kind("drill")).added == 0


@pytest.mark.slow
def test_a_new_model_from_the_ground_captions_the_waiting_images_again(
    ends, of_kind, tmp_path, settings
):
    upload(ends.client, *of_kind("drill"))
    run_pass(ends.client, 2000)
    before = {image.name: image.caption for image in waiting(ends.client)}
    words = ModelVersion.open(STARTER).words
    shouting = renamed_starter(tmp_path / "next", words=[*words[:2], *map(str.upper, words[2:])])
    ModelStore(open_store(settings), tmp_path / "cache").put(shouting)

    sent = ends.client.downlink.SendModel(downlink_pb2.SendModelRequest(version="next"))

    assert sent.rover.model_version == "next"
    after = {name: caption.upper() for name, caption in before.items()}
    wait_until(
        lambda: (
            run_pass(ends.client, 2000)
            and {image.name: image.caption for image in waiting(ends.client)} == after
        )
    )


@pytest.mark.parametrize("wrong", ["digest", "weights"])
def test_a_damaged_model_is_refused_and_the_old_one_stays(ends, tmp_path, wrong):
    version = renamed_starter(tmp_path / "next")
    (version.folder / WEIGHTS).write_bytes(b"cut short")
    digest = "0" if wrong == "digest" else version.digest
    chunks = [c for name in (MANIFEST, WEIGHTS) for c in chunks_of(Product(version.folder / name))]
    with pytest.raises(BadInput):
        ends.rover.onboard.InstallModel(
            pb.InstallModelRequest(chunk=c, digest=digest) for c in chunks
        )
    assert rover_of(ends).model_version == ModelVersion.open(STARTER).name
