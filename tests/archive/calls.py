"""Short forms of the calls that many tests make."""

import json
import shutil

from safetensors.numpy import load_file, save_file

from scoti.models.version import MANIFEST, STARTER, WEIGHTS, ModelVersion
from scoti.storage.model_store import ModelStore
from scoti.storage.store import open_store
from scoti.v1 import archive_pb2 as pb
from scoti.v1.image_pb2 import AcceptedCaption


def status(client):
    return client.archive.GetArchiveStatus(pb.GetArchiveStatusRequest())


def get(client, reference):
    return client.archive.GetImage(pb.GetImageRequest(reference=str(reference)))


def read(client, image_id, form):
    replies = client.archive.ReadImage(pb.ReadImageRequest(id=image_id, form=form))
    return b"".join(reply.chunk.data for reply in replies)


def changes(client, after=0):
    return list(client.archive.WatchChanges(pb.WatchChangesRequest(after_sequence=after)))


def accept(client, image_id, text, **fields):
    captions = {image_id: AcceptedCaption(text=text, **fields)}
    client.archive.SetAcceptedCaptions(iter([pb.SetAcceptedCaptionsRequest(captions=captions)]))


def store_another_version(settings, name, new_space=False):
    """The starter under a new name. In a new space, its embeddings are written backwards."""
    folder = shutil.copytree(STARTER, settings.data_folder() / name)
    manifest = json.loads((folder / MANIFEST).read_text()) | {"name": name}
    if new_space:
        weights, manifest["codebook"] = load_file(folder / WEIGHTS), "backwards"
        for key in ("embedding.codebook", "embedding.centre"):
            weights[key] = weights[key][::-1].copy()
        save_file(weights, folder / WEIGHTS)
    (folder / MANIFEST).write_text(json.dumps(manifest))
    ModelStore(open_store(settings), settings.model_cache()).put(ModelVersion.open(folder))
