"""The search page, its exports, and the terms that fields complete."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Literal

from fastapi import Response
from fastapi.responses import JSONResponse

from scoti.client import Client
from scoti.errors import BadInput
from scoti.rpc.callers import Role
from scoti.spreadsheets import csv_line
from scoti.v1 import scoring_pb2 as pb
from scoti.web.routes import Pages
from scoti.web.search_form import Search, SearchForm, images_named
from scoti.web.visit import Visit

pages = Pages()

PAGE_SIZE = 48
MAX_EXPORTED = 100_000
_EXPORT_PAGE_SIZE = 1000
_COLUMNS = (
    *("id", "name", "product_id", "mission", "camera", "sol", "time", "score"),
    *("caption", "caption_accepted", "model_version", "unfamiliar", "repeat_of"),
)


@pages.get("/", Role.VIEWER)
def search(visit: Visit, form: Search, page: str = "") -> Response:
    named = images_named(visit.client, form.q)
    if len(named) == 1:
        return visit.redirect(f"/images/{named[0].id}")
    try:
        found, error = visit.client.scoring.Search(form.request(PAGE_SIZE, page)), ""
    except BadInput as refusal:
        found, error = pb.SearchResponse(), str(refusal)
    return visit.page(
        "search.html",
        400 if error else 200,
        form=form,
        found=found,
        named=named,
        error=error,
        index=visit.client.scoring.DescribeIndex(pb.DescribeIndexRequest()),
        later_page=bool(page),
        max_exported=MAX_EXPORTED,
    )


@pages.get("/terms", Role.VIEWER)
def terms(visit: Visit) -> Response:
    index = visit.client.scoring.DescribeIndex(pb.DescribeIndexRequest())
    return JSONResponse([{"term": term.term, "images": term.images} for term in index.terms])


@pages.get("/export", Role.VIEWER)
def export(visit: Visit, form: Search, to: Literal["csv", "ids"] = "csv") -> Response:
    answers = _answers(visit.client, form)
    if to == "ids":
        return visit.download("product-ids.txt", _product_ids(answers), "text/plain")
    return visit.download("results.csv", _csv(answers), "text/csv")


def _answers(client: Client, form: SearchForm) -> Iterator[pb.SearchResponse]:
    request = form.request(_EXPORT_PAGE_SIZE)
    for _ in range(MAX_EXPORTED // _EXPORT_PAGE_SIZE):
        answer = client.scoring.Search(request)
        yield answer
        if not answer.next_page_token:
            return
        request.page_token = answer.next_page_token


def _unfolded(answer: pb.SearchResponse) -> Iterator[tuple[pb.Match, str]]:
    """Each image, with the id of the one that it was folded into."""
    for match in answer.matches:
        yield match, ""
        yield from zip(match.repeats, itertools.repeat(match.id))


def _product_ids(answers: Iterable[pb.SearchResponse]) -> Iterator[bytes]:
    for answer in answers:
        names = (match.metadata.product_id or match.name for match, _ in _unfolded(answer))
        yield "".join(" ".join(name.splitlines()) + "\n" for name in names).encode()


def _csv(answers: Iterable[pb.SearchResponse]) -> Iterator[bytes]:
    for at, answer in enumerate(answers):
        # Without the mark, Excel reads UTF-8 as a local code page.
        header = "" if at else "\ufeff" + csv_line([*_COLUMNS, *(f"p({t})" for t in answer.terms)])
        rows = (csv_line(_cells(match, folded_into)) for match, folded_into in _unfolded(answer))
        yield (header + "".join(rows)).encode()


def _cells(match: pb.Match, folded_into: str) -> list[object]:
    metadata = match.metadata
    return [
        *(match.id, match.name, metadata.product_id, metadata.mission, metadata.camera),
        metadata.sol if metadata.HasField("sol") else "",
        metadata.time.ToJsonString() if metadata.HasField("time") else "",
        float(f"{match.score:.6g}"),
        *(match.caption, match.caption_accepted, match.model_version, match.unfamiliar),
        folded_into,
        *("" if math.isnan(p) else round(p, 4) for p in match.term_probabilities),
    ]
