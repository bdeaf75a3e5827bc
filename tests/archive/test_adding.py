import hashlib
import os
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from scoti import Client
from scoti.adding import add_products, found_products
from scoti.errors import BadInput, NotFound
from scoti.v1 import archive_pb2 as pb
from scoti.v1.image_pb2 import FileChunk
from tests.archive.calls import accept, get, read, status

ADDED, THERE, SKIPPED = (
    pb.AddResult.OUTCOME_ADDED,
    pb.AddResult.OUTCOME_ALREADY_THERE,
    pb.AddResult.OUTCOME_SKIPPED,
)
LABEL = """PDS_VERSION_ID = PDS3
RECORD_TYPE = FIXED_LENGTH
RECORD_BYTES = 64
FILE_RECORDS = 64
^IMAGE = "m.img"
PLANET_DAY_NUMBER = {sol}
OBJECT = IMAGE
LINES = 64
LINE_SAMPLES = 64
SAMPLE_TYPE = UNSIGNED_INTEGER
SAMPLE_BITS = 8
END_OBJECT = IMAGE
END
"""


def outcomes(client, *sources):
    return [result.outcome for result in client.add(sources)]


def upload(client, *chunks):
    replies = client.archive.UploadImages(pb.UploadImagesRequest(chunk=chunk) for chunk in chunks)
    return [result for reply in replies for result in reply.results]


def test_an_image_is_its_content(client, folder):
    first = min(folder.iterdir())
    shutil.copy(first, folder / "z copy.JPG")
    assert outcomes(client, folder) == [ADDED, ADDED, ADDED, THERE]
    assert outcomes(client, folder) == [THERE] * 4
    assert status(client).images == 3
    assert get(client, "z copy.jpg").image.id == hashlib.sha256(first.read_bytes()).hexdigest()[:32]


def test_an_unchanged_file_is_not_read_again(client, folder, ids):
    first = min(folder.iterdir())
    before = first.stat()
    first.write_bytes(b"\0" * before.st_size)
    os.utime(first, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [result.image_id for result in client.add([folder])] == ids


def test_a_bad_file_is_named_and_stops_no_other(client, folder):
    (folder / "cut.jpg").write_bytes(min(folder.iterdir()).read_bytes()[:300])
    results = {result.name: result for result in client.add([folder])}
    assert results["cut.jpg"].outcome == SKIPPED
    assert str(folder / "cut.jpg") in results["cut.jpg"].cause
    assert status(client).images == 3


def test_a_moved_file_keeps_its_preview_and_is_found_again(client, folder, ids):
    content = min(folder.iterdir()).read_bytes()
    moved = folder.rename(folder.with_name("moved"))
    assert not get(client, ids[0]).has_original
    assert read(client, ids[0], "FORM_PICTURE").startswith(b"\xff\xd8")
    with pytest.raises(NotFound, match="has moved"):
        read(client, ids[0], "FORM_ORIGINAL")
    assert outcomes(client, moved) == [THERE] * 3
    assert read(client, ids[0], "FORM_ORIGINAL") == content


def test_a_renamed_file_gives_the_image_its_new_name(client, folder, ids):
    renamed = min(folder.iterdir()).rename(folder / "renamed.jpg")
    list(client.add([folder]))
    shown = get(client, ids[0])
    assert (shown.image.name, shown.path) == ("renamed.jpg", bytes(renamed))


def test_a_caller_finds_at_once_what_it_added(deploy, folder):
    client = deploy("archive", "captioning", "scoring").client
    list(client.add([folder]))
    assert len(client.search("rock", all=True).matches) == 3


def test_an_overwritten_file_is_never_served_as_the_old_image(client, folder, ids, scenes):
    shutil.copy(scenes[5][0], min(folder.iterdir()))
    assert not get(client, ids[0]).has_original


def test_an_overwritten_image_goes_unless_it_lives_on_or_has_a_caption(client, folder, ids, scenes):
    accept(client, ids[1], "sand")
    paths = sorted(folder.iterdir())
    shutil.copy(paths[2], folder / "z kept.jpg")
    for path, (other, _) in zip(paths, scenes[5:], strict=False):
        shutil.copy(other, path)
    list(client.add([folder]))
    left = client.archive.BatchGetImages(pb.BatchGetImagesRequest(ids=ids)).images
    assert [image.id for image in left] == ids[1:]
    assert status(client).images == 5


def test_a_copy_under_its_mission_name_brings_the_metadata(client, folder, ids):
    shutil.copy(min(folder.iterdir()), folder / "0077ML0000010000100001E01_DRCL.jpg")
    list(client.add([folder]))
    assert get(client, ids[0]).image.metadata.sol == 77
    assert status(client).images == 3


def test_a_corrected_label_is_read_again(client, tmp_path):
    (tmp_path / "m.img").write_bytes(bytes(range(256)) * 16)
    for sol in (5, 77):
        (tmp_path / "m.lbl").write_text(LABEL.format(sol=sol))
        [result] = client.add([tmp_path / "m.img"])
        assert get(client, result.image_id).image.metadata.sol == sol


def test_one_name_in_two_folders_needs_its_folder(client, tmp_path, scenes):
    for index, side in enumerate(["left", "right"]):
        (tmp_path / "sol 12" / side).mkdir(parents=True)
        shutil.copy(scenes[index][0], tmp_path / "sol 12" / side / "Gale\u0301.jpg")
    _, right = client.add([tmp_path / "sol 12"])
    with pytest.raises(BadInput, match="2 images have that name"):
        get(client, "gal\u00e9.jpg")
    assert get(client, "D:\\Mars\\RIGHT\\gal\u00e9.jpg").image.id == right.image_id


def test_a_name_that_is_not_text_is_still_added(client, tmp_path, scenes):
    path = tmp_path / os.fsdecode(b"caf\xe9.jpg")
    shutil.copy(scenes[0][0], path)
    [result] = client.add([path])
    assert read(client, result.image_id, "FORM_ORIGINAL") == path.read_bytes()


def test_what_comes_out_of_a_zip_is_stored(client, tmp_path, scenes):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("inner/cut.jpg", scenes[0][0].read_bytes()[:300])
        archive.write(scenes[0][0], "inner/scene.jpg")
    cut, result = client.add([tmp_path / "set.zip"])
    assert cut.cause.startswith("inner/cut.jpg: ")
    assert read(client, result.image_id, "FORM_ORIGINAL") == scenes[0][0].read_bytes()


def test_a_remote_client_uploads_a_file_of_over_4_mb(deploy, any_stores, tmp_path):
    path = tmp_path / "noise.png"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (1200, 1600, 3), "uint8")).save(path)
    content = path.read_bytes()
    assert len(content) > 5 * 2**20
    address = deploy("archive", "captioning", settings=any_stores).address
    with Client(address, settings=any_stores) as client:
        assert outcomes(client, path) + outcomes(client, path) == [ADDED, THERE]
        path.unlink()
        assert read(client, get(client, "noise.png").image.id, "FORM_ORIGINAL") == content


def test_a_label_that_is_gone_before_its_upload_stops_no_other_file(
    deploy, settings, tmp_path, scenes
):
    folder = tmp_path / "sol"
    folder.mkdir()
    (folder / "m.img").write_bytes(bytes(range(64)) * 64)
    (folder / "m.lbl").write_text(LABEL.format(sol=1))
    shutil.copy(scenes[0][0], folder)
    address = deploy("archive", "captioning").address
    with Client(address, settings=settings) as client, found_products([str(folder)]) as found:
        (folder / "m.lbl").unlink()
        skipped, added = add_products(client, found)
    assert "m.lbl: it cannot be read" in skipped.cause
    assert added.outcome == ADDED


def test_an_uploads_name_leads_nowhere(client, tmp_path, scenes):
    target = tmp_path / "escaped.jpg"
    [result] = upload(client, FileChunk(name=str(target), data=scenes[0][0].read_bytes()))
    assert (result.name, result.outcome) == ("escaped.jpg", ADDED)
    assert not target.exists()


def test_a_cut_upload_adds_nothing(client, scenes):
    with pytest.raises(BadInput, match="ended before the file did"):
        upload(client, FileChunk(name="a.jpg", data=scenes[0][0].read_bytes(), more=True))
    assert status(client).images == 0


def test_removing_an_image_leaves_the_users_file(client, folder, ids):
    assert client.archive.RemoveImages(pb.RemoveImagesRequest(ids=[ids[0], "x"])).removed == 1
    assert (status(client).images, len(list(folder.iterdir()))) == (2, 3)
    with pytest.raises(NotFound):
        read(client, ids[0], "FORM_UNSPECIFIED")
    assert outcomes(client, folder) == [ADDED, THERE, THERE]
