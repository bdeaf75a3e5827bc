"""Teaching a new term: a few examples, then a yes or no for the least sure images."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Form, Query, Response

from scoti import lessons
from scoti.errors import BadInput
from scoti.rpc.callers import Role
from scoti.v1 import archive_pb2, scoring_pb2
from scoti.web.forms import Serial, Text
from scoti.web.rendering import link
from scoti.web.routes import Pages
from scoti.web.visit import Visit

pages = Pages()

Ids = Annotated[Sequence[str], Form()]

# These travel in the page's address, which must stay short.
_SKIPS_REMEMBERED = 30


@pages.get("/teach", Role.VIEWER)
def taught_terms(visit: Visit) -> Response:
    index = visit.client.scoring.DescribeIndex(scoring_pb2.DescribeIndexRequest())
    return visit.page(
        "teach.html",
        terms=lessons.taught_terms(visit.client),
        found_in={term.term: term.images for term in index.terms},
    )


@pages.get("/teach/examples", Role.ANNOTATOR)
def choose_examples(
    visit: Visit, term: str, q: str = "", like: str = "", page: str = ""
) -> Response:
    scoring = visit.client.scoring
    found: scoring_pb2.SearchResponse | scoring_pb2.FindSimilarResponse
    first = None
    if like:
        first = visit.client.archive.GetImage(archive_pb2.GetImageRequest(reference=like)).image
        found = scoring.FindSimilar(
            scoring_pb2.FindSimilarRequest(image_id=first.id, page_size=47, page_token=page)
        )
    else:
        found = scoring.Search(scoring_pb2.SearchRequest(query=q, page_size=48, page_token=page))
    return visit.page(
        "teach_examples.html", term=term, q=q, like=like, first=None if page else first, found=found
    )


@pages.get("/teach/term", Role.VIEWER)
def lesson(
    visit: Visit, term: str, after: Serial = 0, skip: Annotated[Sequence[str], Query()] = ()
) -> Response:
    taught = lessons.taught_term(visit.client, term)
    skipped = list(skip[-_SKIPS_REMEMBERED:])
    # Matches that nobody marked are what tells how well the term has been learned.
    marked = {example.image_id for example in taught.examples}
    request = scoring_pb2.SearchRequest(
        query=taught.term, page_size=min(len(marked) + 12, 1000), min_sequence=after
    )
    matches = visit.client.scoring.Search(request).matches
    return visit.page(
        "teach_term.html",
        taught=taught,
        questions=lessons.least_sure(visit.client, taught.term, 1, after, skipped),
        best=[match for match in matches if match.id not in marked][:12],
        after=after,
        skipped=skipped,
    )


@pages.post("/teach", Role.ANNOTATOR)
def teach(visit: Visit, term: Text = "", yes: Ids = (), no: Ids = (), skip: Ids = ()) -> Response:
    if not (yes or no):
        raise BadInput("No image is marked. Go back, and tick a few that show the term.")
    done = lessons.teach(visit.client, term, dict.fromkeys(yes, True) | dict.fromkeys(no, False))
    return visit.redirect(
        link("/teach/term", term=done.taught.term, after=done.sequence, skip=list(skip))
    )


@pages.post("/teach/forget", Role.EXPERT)
def forget(visit: Visit, term: Text = "") -> Response:
    visit.client.archive.ForgetTerm(archive_pb2.ForgetTermRequest(term=term))
    return visit.redirect("/teach", f"“{term}” is forgotten.")
