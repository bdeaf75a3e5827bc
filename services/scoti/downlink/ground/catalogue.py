"""What the ground knows of the rover's images, delivered or not."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from scoti.downlink.ground.paging import read_page
from scoti.downlink.ground.tables import images, results
from scoti.errors import BadInput, NotFound
from scoti.v1.downlink_pb2 import ListRoverImagesRequest, RoverImage

_COLUMNS = [
    *(column for column in images.c if column is not images.c.thumbnail),
    images.c.thumbnail.is_not(None).label("has_thumbnail"),
]
_MAX_NAMESAKES = 100


def list_images(
    connection: Connection, request: ListRoverImagesRequest
) -> tuple[list[RoverImage], str]:
    if request.selection not in ListRoverImagesRequest.Selection.values():
        raise BadInput(f"There is no selection {request.selection}.")
    waiting = request.selection == ListRoverImagesRequest.SELECTION_WAITING
    if waiting and request.task_id:
        raise BadInput("Only delivered images can be listed by task.")
    if waiting:
        query, order = select(*_COLUMNS).where(images.c.arrival == 0), [images.c.rank, images.c.key]
    elif request.task_id:
        query = select(*_COLUMNS, results.c.score, results.c.arrival).join(results)
        query, order = query.where(results.c.task_id == request.task_id), [results.c.arrival]
    else:
        query, order = select(*_COLUMNS).where(images.c.arrival > 0), [images.c.arrival]
    size, token = request.page_size, request.page_token
    rows, token = read_page(connection, query, order, size, token, rising=waiting)
    return [_message(row) for row in rows], token


def request_image(connection: Connection, name: str, *, wanted: bool) -> list[RoverImage]:
    named = select(*_COLUMNS).where(images.c.name == name).limit(_MAX_NAMESAKES)
    rows: Sequence[Row[Any]] = [] if "\0" in name else connection.execute(named).all()
    if not rows:
        raise NotFound(
            f"The rover has told of no image named {name[:255]!r}. Give its whole file name, "
            "after a pass has brought its caption."
        )
    waits = images.update().where(images.c.key.in_([r.key for r in rows]), images.c.arrival == 0)
    connection.execute(waits.values(requested=wanted, wanted=wanted or images.c.received_bits > 0))
    if wanted:
        connection.execute(waits.values(rank=0))
    return [_message(row) for row in connection.execute(named)]


def read_thumbnail(connection: Connection, key: int) -> bytes:
    webp: bytes | None = connection.scalar(select(images.c.thumbnail).where(images.c.key == key))
    if webp is None:
        raise NotFound(f"Image {key} has no thumbnail. Ask for thumbnails in a pass.")
    return webp


def _message(row: Row[Any]) -> RoverImage:
    reason = row.reason
    if not row.arrival:
        if row.received_bits:
            reason = f"{row.received_bits / row.bits:.0%} has arrived, and the rest goes first"
        elif row.requested:
            reason = "requested: it goes first in the next pass"
        elif not reason:
            reason = "less wanted than those that the rover last reported on"
    return RoverImage(
        key=row.key,
        name=row.name,
        bits=row.bits,
        caption=row.caption,
        has_thumbnail=row.has_thumbnail,
        requested=row.requested,
        received_bits=row.received_bits,
        delivered=bool(row.arrival),
        cause=row.cause,
        reason=reason,
        image_id=row.image_id,
        pass_number=row.pass_number,
        score=getattr(row, "score", 0),
    )
