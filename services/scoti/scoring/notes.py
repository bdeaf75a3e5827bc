"""What a search says of its own answer."""

from collections.abc import Collection, Iterator

from scoti._scorer import PUBLISHED_WEIGHTS, tokenize
from scoti.scoring.catalog import Summary
from scoti.scoring.rankers import Ranker
from scoti.terms.query import Query
from scoti.v1.scoring_pb2 import SearchNote


def on_query(query: Query, ranker: Ranker) -> Iterator[SearchNote]:
    for note in query.notes:
        # BLEU takes words as they were typed, but for those that are filters.
        if ranker == Ranker.TERMS or note.kind == "filter":
            yield SearchNote(
                kind=note.kind, message=note.message, word=note.word, suggestions=note.suggestions
            )
    if ranker != Ranker.TERMS and any(c.negated or c.phrases for c in query.clauses):
        yield SearchNote(
            kind="bleu-literal",
            message="BLEU counts shared words, so it cannot exclude a term or require a phrase. "
            "The terms ranker can.",
        )


def on_coverage(query: Query, summary: Summary) -> Iterator[SearchNote]:
    for term in query.terms:
        _, known = summary.terms[term]
        if known < summary.images:
            when = "when a model that has learned it captions them"
            if len(summary.spaces) > 1:
                when = "as they are recaptioned, which goes on while `scoti up` runs, or " + when
            yield SearchNote(
                kind="coverage",
                word=term,
                message=f'"{term}" is known for {known:,} of {summary.images:,} images. The rest '
                f"get a probability for it {when}.",
            )


def on_no_match(query: Query | None, ranker: Ranker, *, all: bool) -> Iterator[SearchNote]:
    """For an answer with no score above 0."""
    if query and ranker != Ranker.TERMS:
        yield on_zero_bleu(query.tasks, ranker)
    elif query and not query.clauses:
        yield SearchNote(kind="no-match", message="The query leaves no term to search for.")
    elif query and query.terms and not all:
        yield SearchNote(
            kind="no-match",
            message="No image is likely to match. Ask for all results to rank poor matches and "
            "unfamiliar images too.",
        )
    else:
        yield SearchNote(kind="no-match", message="No image matches.")


def on_zero_bleu(tasks: Collection[str], ranker: Ranker) -> SearchNote:
    order = len(PUBLISHED_WEIGHTS)
    if ranker == Ranker.BLEU_SMOOTHED:
        cause = "no caption shares a word with the query. Try the terms ranker"
    elif too_short(tasks):
        cause = (
            f"the published formula needs {order} words in a row to match, and the query has "
            "fewer. Try the terms or bleu-smoothed ranker"
        )
    else:
        cause = (
            f"no caption shares {order} words in a row with the query. "
            "Try the terms or bleu-smoothed ranker"
        )
    return SearchNote(kind="bleu-zero", message=f"Every image scores 0: {cause}.")


def too_short(tasks: Collection[str]) -> bool:
    """Whether the published formula must give every caption 0."""
    return all(len(tokenize(task)) < len(PUBLISHED_WEIGHTS) for task in tasks)


def on_idle_filters() -> SearchNote:
    message = "The filters were left out: these candidates have no mission, camera or sol."
    return SearchNote(kind="filter", message=message)


def on_empty_archive() -> SearchNote:
    return SearchNote(kind="empty", message="The archive has no images yet. Add some first.")


def on_unknown_name(field: str, name: str, present: Collection[str]) -> SearchNote:
    others = f"The archive has {', '.join(present)}." if present else f"None has a known {field}."
    return SearchNote(
        kind="filter",
        word=name,
        message=f'No image has the {field} "{name}". {others}',
        suggestions=present,
    )


def on_sols(wanted: tuple[int, int] | None, present: tuple[int, int] | None) -> list[SearchNote]:
    if not wanted or (present and wanted[0] <= present[1] and present[0] <= wanted[1]):
        return []
    others = "None has a known sol."
    if present:
        others = f"The archive has sols {present[0]} to {present[1]}."
    return [SearchNote(kind="filter", message=f"No image is from those sols. {others}")]


def on_other_spaces(space: str, summary: Summary) -> Iterator[SearchNote]:
    if (compared := summary.spaces[space]) < summary.images:
        yield SearchNote(
            kind="coverage",
            message=f"Only {compared:,} of {summary.images:,} images were compared. The rest were "
            "captioned with another encoder.",
        )
