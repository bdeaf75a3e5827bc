"""The client's side of a search: as many pages as a limit needs."""

from scoti.client import Client
from scoti.errors import BadInput
from scoti.terms.text import valid_text
from scoti.v1 import scoring_pb2 as pb

RANKERS = {
    "terms": pb.RANKER_TERMS,
    "bleu": pb.RANKER_BLEU,
    "bleu-smoothed": pb.RANKER_BLEU_SMOOTHED,
}
_MAX_PAGE = 1000


def search(
    client: Client, query: str, *, limit: int, ranker: str, all: bool, min_sequence: int = 0
) -> pb.SearchResponse:
    if ranker not in RANKERS:
        raise BadInput(f"There is no ranker {ranker!r}. Choose from {', '.join(RANKERS)}.")
    if limit < 1:
        raise BadInput(f"The limit is {limit}, and must be 1 or more.")
    request = pb.SearchRequest(
        query=valid_text(query),
        ranker=RANKERS[ranker],
        all=all,
        min_sequence=min_sequence,
        page_size=min(limit, _MAX_PAGE),
    )
    answer = client.scoring.Search(request)
    while answer.next_page_token and len(answer.matches) < limit:
        request.page_token = answer.next_page_token
        request.page_size = min(limit - len(answer.matches), _MAX_PAGE)
        page = client.scoring.Search(request)
        answer.matches.extend(page.matches)
        answer.next_page_token = page.next_page_token
    return answer
