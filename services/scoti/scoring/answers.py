"""Answers to the calls that read the index."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from scoti import _scorer
from scoti.errors import NotFound
from scoti.scoring import notes
from scoti.scoring.catalog import Catalog, most_first
from scoti.scoring.paging import read_page, token_after
from scoti.scoring.ranker_messages import RANKER_MESSAGES, ranker_from
from scoti.scoring.rankers import Ranker, compile_query
from scoti.scoring.selection import select
from scoti.terms.glossary import Glossary
from scoti.terms.query import parse_query
from scoti.terms.words import key_of
from scoti.v1 import scoring_pb2 as pb

if TYPE_CHECKING:
    from google.protobuf.internal.containers import RepeatedCompositeFieldContainer

_EVERYTHING = _scorer.Ranker.terms([([], [], "", 1)])
# No image has a probability for the empty term, so each scores 0.
_NOTHING = _scorer.Ranker.terms([([("", False)], [], "", 1)])


def search(catalog: Catalog, request: pb.SearchRequest, glossary: Glossary) -> pb.SearchResponse:
    summary = catalog.summary
    ranker = ranker_from(request.ranker, default=Ranker.TERMS)
    page = read_page(request.page_size, request.page_token, fold=not request.all)
    tasks = [task for task in (request.query, *request.tasks) if task.strip()]
    query = (
        parse_query(tasks, catalog.known_terms, glossary, catalog.barely_known) if tasks else None
    )
    filter_, filter_notes = select(request.filter, query, summary, glossary)
    response = pb.SearchResponse(
        ranker=RANKER_MESSAGES[ranker],
        model_versions=catalog.model_versions,
        images_in_index=summary.images,
        newest_number=summary.newest,
    )
    if not summary.images:
        response.notes.append(notes.on_empty_archive())
        return response

    compiled = _EVERYTHING
    terms: Sequence[str] = ()
    if query and query.tasks:
        terms = query.terms
        response.terms.extend(terms)
        response.notes.extend(notes.on_query(query, ranker))
        compiled = compile_query(query, ranker, catalog.shares)
        if ranker == Ranker.TERMS:
            response.reading = query.reading
            response.notes.extend(notes.on_coverage(query, summary))
            compiled = compiled if query.clauses else _NOTHING
    elif query:
        response.notes.extend(notes.on_query(query, Ranker.TERMS))
        query = None
    response.notes.extend(filter_notes)

    groups, last = catalog.index.search(compiled, terms, filter_, request.all, page)
    _fill(response.matches, groups)
    response.next_page_token = token_after(last)
    if not (request.page_token or filter_notes or (groups and response.matches[0].score)):
        response.notes.extend(notes.on_no_match(query, ranker, all=request.all))
    return response


def similar(
    catalog: Catalog, number: int, request: pb.FindSimilarRequest, glossary: Glossary
) -> pb.FindSimilarResponse:
    space = catalog.index.space_of(number)
    if space is None:
        raise NotFound(f"{request.image_id}: no image in the index has that id.")
    page = read_page(request.page_size, request.page_token, fold=False)
    filter_, filter_notes = select(request.filter, None, catalog.summary, glossary)
    groups, last = catalog.index.similar(number, filter_, page)
    response = pb.FindSimilarResponse(
        next_page_token=token_after(last),
        notes=[*filter_notes, *notes.on_other_spaces(space, catalog.summary)],
    )
    _fill(response.matches, groups)
    return response


def uncertain(catalog: Catalog, request: pb.FindUncertainRequest) -> pb.FindUncertainResponse:
    page = read_page(request.page_size, "", fold=True)
    wanted = key_of(request.term[:200])
    spellings = (*catalog.index.taught, *catalog.summary.terms)
    term = next((term for term in spellings if key_of(term) == wanted), None)
    if term is None:
        raise NotFound(f'"{request.term[:200]}" is not a known term. Teach it first.')
    # An answer about one frame serves for its repeats, so only the first is asked about.
    groups, _ = catalog.index.uncertain(term, page)
    response = pb.FindUncertainResponse()
    _fill(response.matches, [group[:1] for group in groups])
    return response


def describe(catalog: Catalog, glossary: Glossary) -> pb.DescribeIndexResponse:
    summary, taught = catalog.summary, set(catalog.index.taught)

    def counts(images: dict[str, int]) -> list[pb.DescribeIndexResponse.Count]:
        listed = most_first(images.items())
        return [pb.DescribeIndexResponse.Count(name=name, images=n) for name, n in listed]

    terms = (
        pb.DescribeIndexResponse.Term(
            term=term,
            images=likely,
            known_images=known,
            taught=term in taught,
            category=glossary.category(term),
        )
        for term, (likely, known) in summary.terms.items()
    )
    first_sol, last_sol = summary.sols or (None, None)
    return pb.DescribeIndexResponse(
        images=summary.images,
        newest_number=summary.newest,
        sequence=catalog.index.sequence,
        missions=counts(summary.missions),
        cameras=counts(summary.cameras),
        model_versions=counts(summary.model_versions),
        terms=sorted(terms, key=lambda term: -term.images),
        first_sol=first_sol,
        last_sol=last_sol,
    )


def _fill(
    matches: "RepeatedCompositeFieldContainer[pb.Match]",
    groups: list[list[tuple[bytes, float, list[float]]]],
) -> None:
    for group in groups:
        leader = None
        for stored, score, probabilities in group:
            match = matches.add() if leader is None else leader.repeats.add()
            match.MergeFromString(stored)
            match.score = score
            match.term_probabilities.extend(probabilities)
            leader = match if leader is None else leader
