"""The data set of accepted captions: its recent history, its export and its import."""

from collections.abc import Iterator, Sequence
from typing import Literal

from fastapi import Response, UploadFile

from scoti.errors import BadInput, NotFound
from scoti.rpc.callers import Role
from scoti.terms.caption_files import MAX_FILE_BYTES
from scoti.v1 import annotation_pb2 as pb
from scoti.v1.archive_pb2 import GetArchiveStatusRequest
from scoti.web.forms import Flag
from scoti.web.routes import MAX_FORM_BYTES, Pages
from scoti.web.visit import Visit, Visitor

pages = Pages()

_FORMATS = {
    "csv": (pb.CAPTION_FORMAT_UNSPECIFIED, "captions.csv", "text/csv"),
    "coco": (pb.CAPTION_FORMAT_COCO, "captions.json", "application/json"),
}


def _data_set_page(
    visit: Visitor, page: str = "", summary: Sequence[str] = (), error: str = ""
) -> Response:
    request = pb.ListHistoryRequest(page_size=20, page_token=page)
    return visit.page(
        "captions.html",
        400 if error else 200,
        archive=visit.client.archive.GetArchiveStatus(GetArchiveStatusRequest()),
        history=visit.client.annotation.ListHistory(request),
        summary=summary,
        error=error,
    )


@pages.get("/captions", Role.VIEWER)
def data_set(visit: Visit, page: str = "") -> Response:
    return _data_set_page(visit, page)


@pages.get("/captions/export", Role.VIEWER)
def export_captions(visit: Visit, to: Literal["csv", "coco"] = "csv") -> Response:
    caption_format, name, media_type = _FORMATS[to]
    pieces = visit.client.annotation.ExportCaptions(pb.ExportCaptionsRequest(format=caption_format))
    return visit.download(name, (piece.data for piece in pieces), media_type)


@pages.post("/captions", Role.EXPERT, max_bytes=MAX_FILE_BYTES + MAX_FORM_BYTES)
def import_captions(visit: Visit, file: UploadFile, skip_missing: Flag = False) -> Response:
    def pieces() -> Iterator[pb.ImportCaptionsRequest]:
        yield pb.ImportCaptionsRequest(
            file_name=file.filename or "", size_bytes=file.size or 0, skip_missing=skip_missing
        )
        while data := file.file.read(2**20):
            yield pb.ImportCaptionsRequest(data=data)

    try:
        return _data_set_page(
            visit, summary=visit.client.annotation.ImportCaptions(pieces()).summary
        )
    except (BadInput, NotFound) as refusal:
        return _data_set_page(visit, error=str(refusal))
