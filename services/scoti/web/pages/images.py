"""One image: its page, its pictures and files, its heat maps, and those like it."""

import itertools
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePath

from fastapi import Response
from fastapi.responses import JSONResponse

from scoti.client import Client
from scoti.rpc.callers import Role
from scoti.v1 import annotation_pb2, captioning_pb2, scoring_pb2
from scoti.v1 import archive_pb2 as pb
from scoti.v1.image_pb2 import FileChunk
from scoti.web.routes import Pages
from scoti.web.visit import Visit

pages = Pages()

_Read = pb.ReadImageRequest


@pages.get("/images/{reference}", Role.VIEWER)
def image(visit: Visit, reference: str, term: str = "") -> Response:
    client = visit.client
    details = client.archive.GetImage(pb.GetImageRequest(reference=reference))
    its_id = details.image.id
    review = client.annotation.GetReview(annotation_pb2.GetReviewRequest(image_id=its_id)).review
    history = client.annotation.ListHistory(annotation_pb2.ListHistoryRequest(image_id=its_id))
    alike = client.scoring.FindSimilar(scoring_pb2.FindSimilarRequest(image_id=its_id, page_size=8))
    return visit.page(
        "image.html",
        image=details.image,
        details=details,
        review=review,
        history=history.events,
        alike=alike.matches,
        searched_term=term,
    )


@pages.get("/images/{image_id}/similar", Role.VIEWER)
def similar(visit: Visit, image_id: str, page: str = "") -> Response:
    image = visit.client.archive.GetImage(pb.GetImageRequest(reference=image_id)).image
    request = scoring_pb2.FindSimilarRequest(image_id=image.id, page_size=48, page_token=page)
    return visit.page("similar.html", image=image, found=visit.client.scoring.FindSimilar(request))


@pages.get("/images/{image_id}/preview", Role.VIEWER)
def preview(visit: Visit, image_id: str) -> Response:
    return _jpeg(_chunks(visit.client, _Read(id=image_id)))


@pages.get("/images/{image_id}/picture", Role.VIEWER)
def picture(visit: Visit, image_id: str) -> Response:
    return _jpeg(_chunks(visit.client, _Read(id=image_id, form=_Read.FORM_PICTURE)))


@pages.get("/images/{image_id}/original", Role.VIEWER)
def original(visit: Visit, image_id: str) -> Response:
    chunks = _chunks(visit.client, _Read(id=image_id, form=_Read.FORM_ORIGINAL))
    first = next(chunks)
    data = (chunk.data for chunk in itertools.chain([first], chunks))
    if first.label_name:
        name = f"{PurePath(first.name).stem}.zip"
        return visit.download(name, _with_label(first, data), "application/zip")
    return visit.download(first.name, data, "application/octet-stream")


@pages.get("/images/{image_id}/attention", Role.VIEWER)
def attention(visit: Visit, image_id: str) -> Response:
    views = visit.client.archive.ReadViews(pb.ReadViewsRequest(id=image_id)).views
    seen = visit.client.captioning.ExplainCaption(captioning_pb2.ExplainCaptionRequest(views=views))
    words = [
        {"word": word.word, "attention": [round(share, 5) for share in word.attention]}
        for word in seen.words
    ]
    tile = [seen.tile.left, seen.tile.top, seen.tile.right, seen.tile.bottom]
    return JSONResponse({"words": words, "grid": seen.grid, "tile": tile})


@pages.post("/images/{image_id}/remove", Role.ADMIN)
def remove(visit: Visit, image_id: str) -> Response:
    visit.client.archive.RemoveImages(pb.RemoveImagesRequest(ids=[image_id]))
    return visit.redirect("/", "The image is removed from the archive.")


def _chunks(client: Client, request: pb.ReadImageRequest) -> Iterator[FileChunk]:
    return (reply.chunk for reply in client.archive.ReadImage(request))


def _jpeg(chunks: Iterable[FileChunk]) -> Response:
    # An id is a hash of the image, so a browser can keep what it got.
    headers = {"Cache-Control": "private, max-age=86400, immutable"}
    return Response(b"".join(chunk.data for chunk in chunks), 200, headers, "image/jpeg")


def _with_label(first: FileChunk, data: Iterable[bytes]) -> Iterator[bytes]:
    """A data file cannot be read without its detached label, so the two leave together."""
    with tempfile.TemporaryFile() as file:
        with zipfile.ZipFile(file, "w") as bundle:
            bundle.writestr(first.label_name, first.label)
            with bundle.open(first.name, "w", force_zip64=True) as member:
                member.writelines(data)
        file.seek(0)
        yield from iter(partial(file.read, 2**20), b"")
