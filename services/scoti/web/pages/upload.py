"""Uploads, which go through the same discovery as `scoti add`."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fastapi import Response, UploadFile

from scoti.adding import Found, add_products
from scoti.client import Client
from scoti.errors import BadInput
from scoti.images.limits import MAX_FILE_BYTES
from scoti.rpc.callers import Role
from scoti.rpc.file_chunks import base_name
from scoti.v1 import archive_pb2 as pb
from scoti.web.routes import Pages
from scoti.web.visit import Visit

pages = Pages()

# Room for the largest file, its label and the form around them.
_MAX_REQUEST_BYTES = MAX_FILE_BYTES + 2**26


@pages.get("/upload", Role.ANNOTATOR)
def upload_form(visit: Visit) -> Response:
    return visit.page("upload.html", results=[], images={}, max_bytes=MAX_FILE_BYTES)


@pages.post("/upload", Role.ANNOTATOR, max_bytes=_MAX_REQUEST_BYTES)
def upload(visit: Visit, files: list[UploadFile]) -> Response:
    with tempfile.TemporaryDirectory(prefix="scoti-") as scratch:
        results = _add(visit.client, files, Path(scratch).resolve())
    # An archive can hold more images than one page should caption.
    ids = [result.image_id for result in results if result.image_id][:1000]
    images = visit.client.archive.BatchGetImages(pb.BatchGetImagesRequest(ids=ids)).images
    by_id = {image.id: image for image in images}
    return visit.page("upload.html", results=results, images=by_id, max_bytes=MAX_FILE_BYTES)


def _add(client: Client, files: Sequence[UploadFile], scratch: Path) -> list[pb.AddResult]:
    sent = scratch / "sent"
    sent.mkdir()
    # Discovery reads any path or URL, so it is given only files that this function wrote.
    found = Found.among([str(keep_upload(file, sent)) for file in files], scratch)
    results = list(add_products(client, found))
    for result in results:
        # The server's temporary folders mean nothing to the sender.
        result.cause = result.cause.replace(f"{sent}/", "")
    return results


def keep_upload(file: UploadFile, folder: Path) -> Path:
    path = folder / base_name(file.filename or "")
    if path.exists():
        raise BadInput(f"{path.name}: two files have this name. Upload them one after the other.")
    with path.open("wb") as kept:
        shutil.copyfileobj(file.file, kept)
    return path
