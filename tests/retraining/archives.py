"""Versions, archives and waiting, for the tests of retraining."""

import json
import shutil
from itertools import count

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from scoti.archive.image_id import image_id
from scoti.models.version import MANIFEST, STARTER, ModelVersion
from scoti.retraining.split import is_validation
from scoti.retraining.version_files import zip_version
from scoti.v1 import retraining_pb2 as pb
from scoti.v1.archive_pb2 import GetImageRequest, SetAcceptedCaptionsRequest
from scoti.v1.image_pb2 import AcceptedCaption
from tests.waiting import wait_until

SERVICES = ("retraining", "archive", "captioning")


def starter_copy(folder, **changes):
    """The starter's weights under a manifest with some fields changed."""
    shutil.copytree(STARTER, folder)
    manifest = json.loads((folder / MANIFEST).read_text()) | {"name": folder.name} | changes
    (folder / MANIFEST).write_text(json.dumps(manifest))
    return ModelVersion.open(folder)


def upload(client, pieces):
    return client.retraining.AddVersion(pb.AddVersionRequest(data=p) for p in pieces).version


def add_copy(client, folder, **changes):
    return upload(client, zip_version(starter_copy(folder, **changes)))


def add_pictures(client, paths, folder, *, held_out):
    """Adds each picture as a file whose id is on the wanted side of the split, and gives them."""
    folder.mkdir(exist_ok=True)
    files = [folder / f"{path.stem}-{held_out}.png" for path in paths]
    for path, file in zip(paths, files, strict=True):
        picture = Image.open(path).resize((224, 224))
        for attempt in count():
            text = PngInfo()
            text.add_text("attempt", str(attempt))
            picture.save(file, pnginfo=text, compress_level=0)
            if is_validation(image_id(file)) == held_out:
                break
    list(client.add(files))
    return [client.archive.GetImage(GetImageRequest(reference=f.name)).image for f in files]


def accept(client, captions):
    """Takes (image, text, the model's caption that its author saw)."""
    accepted = {i.id: AcceptedCaption(text=text, edited_from=seen) for i, text, seen in captions}
    client.archive.SetAcceptedCaptions(iter([SetAcceptedCaptionsRequest(captions=accepted)]))


def status(client):
    return client.retraining.GetRetrainingStatus(pb.GetRetrainingStatusRequest())


def rounds(client):
    return client.retraining.ListRounds(pb.ListRoundsRequest()).rounds


def ended_round(client):
    return wait_until(lambda: [r for r in rounds(client)[:1] if r.HasField("end_time")])[0]
