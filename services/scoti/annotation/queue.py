"""The review queue, and the leases that keep two people from doing the same image."""

import time
from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, exists, or_, select, true

from scoti.annotation.outbox import Outbox
from scoti.annotation.tables import reviews, skips, votes
from scoti.client import Client
from scoti.storage.database import Database
from scoti.v1.archive_pb2 import BatchGetImagesRequest, ListImagesRequest
from scoti.v1.image_pb2 import Image
from scoti.v1.scoring_pb2 import SearchRequest

MAX_LEASES = 20
SKIP_SECONDS = 86_400

_PAGE = 100
_NEEDS_VOTES = (reviews.c.text == "") | reviews.c.undecided


def release(connection: Connection, reviewer: str, which: ColumnElement[bool]) -> None:
    mine = reviews.update().where(reviews.c.lease_holder == reviewer, which)
    connection.execute(mine.values(lease_holder=None, lease_query=None, lease_expires=0))


class Queue:
    def __init__(self, database: Database, peers: Client, outbox: Outbox, seconds: float) -> None:
        self._database = database
        self._peers = peers
        self._outbox = outbox
        self._seconds = seconds

    def lease(self, reviewer: str, query: str, count: int) -> list[Image]:
        count = min(max(count, 1), MAX_LEASES)
        leased: dict[str, Image] = {}
        for image in self._free_images(reviewer, query):
            if image.id not in leased and self._take(reviewer, query, image.id):
                leased[image.id] = image
                if len(leased) == count:
                    break
        with self._database.write() as connection:
            release(connection, reviewer, reviews.c.image_id.not_in(leased))
        return list(leased.values())

    def skip(self, reviewer: str, image_id: str) -> None:
        now = time.time()
        until = {"expires": now + SKIP_SECONDS}
        with self._database.write() as connection:
            release(connection, reviewer, reviews.c.image_id == image_id)
            connection.execute(
                skips.delete().where(skips.c.reviewer == reviewer, skips.c.expires < now)
            )
            connection.execute(
                self._database.insert(skips)
                .values(reviewer=reviewer, image_id=image_id, **until)
                .on_conflict_do_update(index_elements=["reviewer", "image_id"], set_=until)
            )

    def _take(self, reviewer: str, query: str, image_id: str) -> bool:
        """One statement both tests and takes, so that only one of two reviewers can succeed."""
        expires = time.time() + self._seconds
        lease = {"lease_holder": reviewer, "lease_query": query, "lease_expires": expires}
        take = (
            self._database.insert(reviews)
            .values(image_id=image_id, **lease)
            .on_conflict_do_update(
                index_elements=["image_id"], set_=lease, where=_free_for(reviewer)
            )
            .returning(reviews.c.image_id)
        )
        with self._database.write() as connection:
            return connection.scalar(take) is not None

    def _free_images(self, reviewer: str, query: str) -> Iterator[Image]:
        """What the reviewer holds comes first, so that reloading a page changes nothing."""
        held = select(reviews.c.image_id).where(
            reviews.c.lease_holder == reviewer, reviews.c.lease_query == query
        )
        with self._database.read() as connection:
            held_ids = list(connection.scalars(held.order_by(reviews.c.lease_expires)))
        yield from self._fetch(held_ids)
        for ids in self._matches(query) if query else self._undecided(reviewer):
            yield from self._fetch(self._free(reviewer, ids))
        if not query:
            for page in self._least_sure():
                free = self._free(reviewer, list(page), lack_captions=True)
                yield from (page[image_id] for image_id in free)

    def _free(self, reviewer: str, ids: list[str], lack_captions: bool = False) -> list[str]:
        closed = select(reviews.c.image_id, reviews.c.text, reviews.c.unsent).where(
            reviews.c.image_id.in_(ids), ~_free_for(reviewer)
        )
        voted = select(votes.c.image_id).where(votes.c.image_id.in_(ids), votes.c.voter == reviewer)
        skipped = select(skips.c.image_id).where(
            skips.c.image_id.in_(ids), skips.c.reviewer == reviewer, skips.c.expires > time.time()
        )
        with self._database.read() as connection:
            rows = connection.execute(closed).all()
            passed = {row.image_id for row in rows}.union(connection.scalars(voted.union(skipped)))
        if lack_captions and (lost := [r.image_id for r in rows if r.text and not r.unsent]):
            self._outbox.send_again(lost)
        return [image_id for image_id in ids if image_id not in passed]

    def _fetch(self, ids: list[str]) -> Iterator[Image]:
        if ids:
            yield from self._peers.archive.BatchGetImages(BatchGetImagesRequest(ids=ids)).images

    def _undecided(self, reviewer: str) -> Iterator[list[str]]:
        voted = exists().where(votes.c.image_id == reviews.c.image_id, votes.c.voter == reviewer)
        query = select(reviews.c.image_id).where(reviews.c.undecided == true(), ~voted)
        query, last = query.order_by(reviews.c.image_id).limit(_PAGE), ""
        while True:
            with self._database.read() as connection:
                ids = list(connection.scalars(query.where(reviews.c.image_id > last)))
            if not ids:
                return
            yield ids
            last = ids[-1]

    def _least_sure(self) -> Iterator[dict[str, Image]]:
        request = ListImagesRequest(
            selection=ListImagesRequest.SELECTION_TO_REVIEW, page_size=_PAGE
        )
        while True:
            page = self._peers.archive.ListImages(request)
            yield {image.id: image for image in page.images}
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _matches(self, query: str) -> Iterator[list[str]]:
        request = SearchRequest(query=query, page_size=_PAGE)
        while True:
            page = self._peers.scoring.Search(request)
            yield [match.id for match in page.matches]
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token


def _free_for(reviewer: str) -> ColumnElement[bool]:
    unheld = or_(reviews.c.lease_expires < time.time(), reviews.c.lease_holder == reviewer)
    return _NEEDS_VOTES & unheld
