"""Teaching a new term: a few examples, then a yes or no for the least sure images."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Form, Query, Response

from scoti import lessons
from scoti.errors import BadInput
from scoti.rpc.callers import Role
from scoti.v1 import archive_pb2, scoring_pb2
from scoti.v1.image_pb2 import Image
from scoti.web.forms import Serial, Text
from scoti.web.rendering import link
from scoti.web.routes import Pages
from scoti.web.search_form import SearchForm, images_named
from scoti.web.visit import Visit, Visitor

pages = Pages()

Ids = Annotated[Sequence[str], Form()]
LinkIds = Annotated[Sequence[str], Query()]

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


def _examples_page(
    visit: Visitor,
    term: str,
    ticked: Sequence[str],
    q: str = "",
    like: str = "",
    page: str = "",
    error: str = "",
) -> Response:
    client = visit.client
    found: scoring_pb2.SearchResponse | scoring_pb2.FindSimilarResponse
    found, named = scoring_pb2.SearchResponse(), images_named(client, q)
    try:
        if like:
            found = client.scoring.FindSimilar(
                scoring_pb2.FindSimilarRequest(image_id=like, page_size=47, page_token=page)
            )
        elif not named:
            found = client.scoring.Search(SearchForm(q=q).request(48, page))
    except BadInput as refusal:
        error = str(refusal)
    offered: list[Image | scoring_pb2.Match] = [*named, *found.matches]
    # Later pages join the first, which has the ticked images already.
    request = archive_pb2.BatchGetImagesRequest(ids=[] if page else ticked)
    return visit.page(
        "teach_examples.html",
        400 if error else 200,
        term=term,
        known=lessons.already_known(client, term),
        q=q,
        like=like,
        ticked=client.archive.BatchGetImages(request).images,
        others=[image for image in offered if image.id not in ticked],
        found=found,
        next_page=link(
            "/teach/examples", term=term, q=q, like=like, yes=ticked, page=found.next_page_token
        ),
        error=error,
    )


@pages.get("/teach/examples", Role.ANNOTATOR)
def choose_examples(
    visit: Visit, term: str, q: str = "", like: str = "", page: str = "", yes: LinkIds = ()
) -> Response:
    return _examples_page(visit, term, [like] if like else yes, q, like, page)


# The examples are one form, so that ticks outlast a search. Its CSRF token must stay out of links.
@pages.post("/teach/examples", Role.ANNOTATOR)
def search_examples(visit: Visit, term: Text = "", q: Text = "", yes: Ids = ()) -> Response:
    return visit.redirect(link("/teach/examples", term=term, q=q, yes=list(yes)))


@pages.get("/teach/term", Role.VIEWER)
def lesson(visit: Visit, term: str, after: Serial = 0, skip: LinkIds = ()) -> Response:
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
def teach(
    visit: Visit, term: Text = "", yes: Ids = (), no: Ids = (), skip: Ids = (), q: Text = ""
) -> Response:
    if not (yes or no):
        return _examples_page(visit, term, (), q, error="Tick a few images that show the term.")
    answers = dict.fromkeys(yes, True) | dict.fromkeys(no, False)
    try:
        done = lessons.teach(visit.client, term, answers)
    except BadInput as refusal:
        return _examples_page(visit, term, yes, q, error=str(refusal))
    return visit.redirect(
        link("/teach/term", term=done.taught.term, after=done.sequence, skip=list(skip))
    )


@pages.post("/teach/forget", Role.EXPERT)
def forget(visit: Visit, term: Text = "") -> Response:
    visit.client.archive.ForgetTerm(archive_pb2.ForgetTermRequest(term=term))
    return visit.redirect("/teach", f"“{term}” is forgotten.")
