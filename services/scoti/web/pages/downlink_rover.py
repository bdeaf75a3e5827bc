"""The rover in a simulation: its images, its model, and starting afresh."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from fastapi import Form, Response, UploadFile

from scoti.adding import found_products
from scoti.errors import NotFound
from scoti.images.limits import MAX_FILE_BYTES
from scoti.rpc.callers import Role
from scoti.rpc.file_chunks import chunks_of
from scoti.v1 import downlink_pb2 as pb
from scoti.v1.archive_pb2 import GetArchiveStatusRequest, ListImagesRequest
from scoti.v1.onboard_pb2 import AddImagesResponse
from scoti.web.forms import Text
from scoti.web.pages.upload import keep_upload
from scoti.web.routes import Pages
from scoti.web.visit import Visit

pages = Pages()

Count = Annotated[int, Form(ge=1, le=1000)]
_LOAD_SECONDS = 1800


@pages.get("/downlink/rover", Role.EXPERT)
def rover(visit: Visit) -> Response:
    contact = visit.client.downlink.GetLinkStatus(pb.GetLinkStatusRequest())
    archive = visit.client.archive.GetArchiveStatus(GetArchiveStatusRequest())
    return visit.page("downlink_rover.html", contact=contact, archive=archive)


@pages.post("/downlink/rover/scenes", Role.EXPERT)
def load_scenes(visit: Visit, count: Count) -> Response:
    request = pb.LoadRoverRequest(drawn_scenes=count)
    return _loaded(visit, visit.client.downlink.LoadRover(request, timeout=_LOAD_SECONDS).loaded)


@pages.post("/downlink/rover/archive", Role.EXPERT)
def load_from_archive(visit: Visit, count: Count, q: Text = "") -> Response:
    if q.strip():
        ids = [match.id for match in visit.client.search(q, limit=count).matches]
    else:
        sample = ListImagesRequest(selection=ListImagesRequest.SELECTION_SHUFFLED, page_size=count)
        ids = [image.id for image in visit.client.archive.ListImages(sample).images]
    if not ids:
        raise NotFound("The archive has no such image. Try other words, or drawn scenes.")
    # In the order of a search, capture order would be the best order too.
    request = pb.LoadRoverRequest(image_ids=sorted(ids))
    return _loaded(visit, visit.client.downlink.LoadRover(request, timeout=_LOAD_SECONDS).loaded)


@pages.post("/downlink/rover/upload", Role.EXPERT, max_bytes=MAX_FILE_BYTES)
def load_uploads(visit: Visit, files: list[UploadFile]) -> Response:
    with (
        tempfile.TemporaryDirectory(prefix="scoti-") as scratch,
        # Discovery reads any path or URL, so it is given only files that were written here.
        found_products([str(keep_upload(file, Path(scratch))) for file in files]) as found,
    ):
        chunks = (chunk for product in found.products for chunk in chunks_of(product))
        requests = (pb.UploadToRoverRequest(chunk=chunk) for chunk in chunks)
        loaded = visit.client.downlink.UploadToRover(requests).loaded
    return _loaded(visit, loaded, [f"{Path(s.name).name}: {s.cause}" for s in found.skipped])


@pages.post("/downlink/rover/model", Role.ADMIN)
def send_model(visit: Visit, version: Annotated[str, Form()]) -> Response:
    sent = visit.client.downlink.SendModel(pb.SendModelRequest(version=version), timeout=600)
    notice = f"The rover now runs {sent.rover.model_version}, and captions its images again."
    return visit.redirect("/downlink/rover", notice)


@pages.post("/downlink/rover/reset", Role.ADMIN)
def reset(visit: Visit) -> Response:
    visit.client.downlink.ResetSimulator(pb.ResetSimulatorRequest())
    return visit.redirect("/downlink/rover", "The simulation starts afresh.")


def _loaded(visit: Visit, loaded: AddImagesResponse, unsent: Sequence[str] = ()) -> Response:
    notice = f"New images on the rover: {loaded.added:,}."
    if skipped := [*unsent, *loaded.skipped]:
        notice += f" Left out: {len(skipped):,}. {' '.join(skipped)}"
    return visit.redirect("/downlink", notice)
