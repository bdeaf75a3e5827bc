"""The client's side of teaching a term, which the command and the web app share."""

from collections.abc import Collection, Mapping

from scoti.client import Client
from scoti.errors import BadInput, NotFound
from scoti.terms.words import key_of
from scoti.v1 import archive_pb2, scoring_pb2
from scoti.v1.image_pb2 import TaughtTerm, TermExample

# Kinds of search note.
_NOT_LEARNED = ("unknown", "broadened", "coverage")


def taught_terms(client: Client) -> list[TaughtTerm]:
    return list(client.archive.ListTaughtTerms(archive_pb2.ListTaughtTermsRequest()).terms)


def taught_term(client: Client, text: str) -> TaughtTerm:
    for taught in taught_terms(client):
        if key_of(taught.term) == key_of(text):
            return taught
    raise NotFound(f'"{text}" is not a taught term. Teach it with a few images that show it.')


def already_known(client: Client, text: str) -> bool:
    """Whether teaching it would take the place of a term that search knows, or of its synonym."""
    if any(key_of(taught.term) == key_of(text) for taught in taught_terms(client)):
        return False
    try:
        found = client.scoring.Search(scoring_pb2.SearchRequest(query=text, page_size=1))
    except BadInput:
        # Teaching says better what is wrong with it.
        return False
    plainly_read = {note.kind for note in found.notes}.isdisjoint(_NOT_LEARNED)
    return len(found.terms) == 1 and plainly_read


def teach(client: Client, term: str, answers: Mapping[str, bool]) -> archive_pb2.TeachTermResponse:
    """`answers` says of each image id whether it shows the term."""
    examples = [TermExample(image_id=its_id, shows_term=yes) for its_id, yes in answers.items()]
    return client.archive.TeachTerm(archive_pb2.TeachTermRequest(term=term, examples=examples))


def least_sure(
    client: Client, term: str, count: int, after: int = 0, skipped: Collection[str] = ()
) -> list[scoring_pb2.Match]:
    """The images to ask about next, once the index has the change numbered `after`."""
    request = scoring_pb2.FindUncertainRequest(
        term=term, page_size=min(count + len(skipped), 1000), min_sequence=after
    )
    matches = client.scoring.FindUncertain(request).matches
    return [match for match in matches if match.id not in skipped][:count]
