import io
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from scoti.errors import BadInput, Conflict, NotFound
from scoti.hosting import Mode
from scoti.models.version import MANIFEST, STARTER, WEIGHTS, ModelVersion
from scoti.retraining.version_files import fetch_version, zip_version
from scoti.v1 import retraining_pb2 as pb
from tests.retraining.archives import SERVICES, add_copy, starter_copy, status, upload

SHIPPED = ModelVersion.open(STARTER)


@pytest.fixture
def client(deploy):
    return deploy(*SERVICES, mode=Mode.COMMAND).client


def listed(client):
    versions = client.retraining.ListVersions(pb.ListVersionsRequest()).versions
    return [(version.name, version.live) for version in versions]


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return [packed.getvalue()]


def test_an_added_version_is_kept_but_not_live_and_comes_back_unchanged(
    deploy, any_stores, tmp_path
):
    client = deploy(*SERVICES, mode=Mode.COMMAND, settings=any_stores).client
    version = starter_copy(tmp_path / "orbital")

    for _ in range(2):
        assert upload(client, zip_version(version)) == "orbital"

    assert listed(client) == [("orbital", False), (SHIPPED.name, True)]
    assert fetch_version(client, "orbital", tmp_path / "back").digest == version.digest
    assert fetch_version(client, "", tmp_path / "live").digest == SHIPPED.digest


@pytest.mark.slow
def test_each_rollback_undoes_one_promotion(client, tmp_path):
    for name in ("first", "second"):
        add_copy(client, tmp_path / name)
        for _ in range(2):
            client.retraining.PromoteVersion(pb.PromoteVersionRequest(version=name))
    assert (status(client).live_version, status(client).previous_version) == ("second", "first")

    for expected in ("first", SHIPPED.name):
        assert client.retraining.RollBack(pb.RollBackRequest()).live_version == expected
        assert status(client).live_version == expected

    with pytest.raises(Conflict, match="No version was live before"):
        client.retraining.RollBack(pb.RollBackRequest())
    newest = client.retraining.ListVersions(pb.ListVersionsRequest()).history[0]
    assert (newest.kind, newest.replaced, newest.actor) == (
        newest.KIND_ROLLED_BACK,
        "first",
        "owner",
    )


@pytest.mark.parametrize(
    ("name", "error"), [("absent", NotFound), ("../x", BadInput), ("", BadInput)]
)
def test_only_a_stored_version_can_be_promoted(client, name, error):
    with pytest.raises(error, match="scoti models"):
        client.retraining.PromoteVersion(pb.PromoteVersionRequest(version=name))
    assert status(client).live_version == SHIPPED.name


def test_an_upload_cannot_take_the_name_of_another_version(client, tmp_path):
    other = starter_copy(tmp_path / "other", name=SHIPPED.name, trained_on=1)

    with pytest.raises(Conflict, match="Another model version is named"):
        upload(client, zip_version(other))


def test_pickled_weights_are_refused_without_being_loaded(client, tmp_path):
    class Marks:
        def __reduce__(self):
            return (tmp_path / "loaded").touch, ()

    version = starter_copy(tmp_path / "pickled")
    (version.folder / WEIGHTS).write_bytes(pickle.dumps(Marks()))

    with pytest.raises(BadInput, match="weights"):
        upload(client, zip_version(version))
    assert not (tmp_path / "loaded").exists()
    assert listed(client) == [(SHIPPED.name, True)]


def test_weights_from_a_run_that_diverged_are_refused(client, tmp_path):
    version = starter_copy(tmp_path / "diverged")
    tensors = load_file(version.folder / WEIGHTS)
    diverged = {name: np.full_like(tensor, np.nan) for name, tensor in tensors.items()}
    save_file(diverged, version.folder / WEIGHTS)

    with pytest.raises(BadInput, match=r"^weights\.safetensors: the weights are damaged"):
        upload(client, zip_version(version))


def test_only_the_manifest_and_weights_are_taken_from_a_zip(client, settings, tmp_path):
    version = starter_copy(tmp_path / "tidy")
    files = {name: (version.folder / name).read_bytes() for name in (MANIFEST, WEIGHTS)}

    upload(client, zipped(files | {"model.pt": b"x", "../stray": b"x", "__MACOSX/._a": b"x"}))

    assert {path.name for path in settings.data.glob("store/models/tidy/*")} == set(files)


@pytest.mark.parametrize(
    ("pieces", "cause"),
    [
        ([], "not a readable zip"),
        ([b"plain text"], "not a readable zip"),
        (zipped({"notes.txt": "x"}), "must hold one version.json"),
        (zipped({MANIFEST: "{}", WEIGHTS: ""}), "version.json"),
        (zipped({MANIFEST: " " * 5 * 2**20, WEIGHTS: ""}), "the limit is 4 MB"),
    ],
    ids=["empty", "text", "no manifest", "empty manifest", "huge manifest"],
)
def test_a_file_that_is_no_version_is_refused_with_the_cause(client, pieces, cause):
    with pytest.raises(BadInput, match=cause):
        upload(client, pieces)


def test_the_service_loads_without_torch():
    code = "import sys, scoti.retraining.service; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
