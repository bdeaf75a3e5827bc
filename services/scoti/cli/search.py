"""`scoti search`."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from scoti.cli.connect import Data, Json, Server, connect, load_settings
from scoti.cli.console import note, show, show_json
from scoti.errors import BadInput
from scoti.terms.text import counted

if TYPE_CHECKING:
    from scoti.v1.scoring_pb2 import Match, SearchResponse

app = typer.Typer()

# With no snapshot, the index is first built from the whole archive.
_BUILD_SECONDS = 24 * 3600


# Unknown options are kept, since "-veins" is a word of the query.
@app.command(context_settings={"ignore_unknown_options": True})
def search(
    query: Annotated[list[str], typer.Argument(help='Such as "bedrock with veins, no sand".')],
    limit: Annotated[int, typer.Option(metavar="N", help="How many results.")] = 20,
    all_: Annotated[
        bool, typer.Option("--all", help="Keep poor matches and repeats, each on its own line.")
    ] = False,
    ranker: Annotated[str, typer.Option(metavar="terms|bleu|bleu-smoothed")] = "terms",
    data: Data = None,
    server: Server = None,
    as_json: Json = False,
) -> None:
    """Find images by what they show, best first.

    A query takes "and", "or", "without", -term, "quoted phrases", several tasks with semicolons
    between them, and the filters mission:msl, camera:navcam and sol:100-200.
    """
    from scoti.v1.scoring_pb2 import DescribeIndexRequest

    if mistyped := [word for word in query if word.startswith("--")]:
        raise typer.BadParameter(f"{mistyped[0]} is not an option of this command.")
    if not (text := " ".join(query).strip()):
        raise BadInput('The query is empty. Try "bedrock with veins".')
    with connect(load_settings(data, server), ["scoring", "archive"]) as client:
        if client.hosts("scoring"):
            client.scoring.DescribeIndex(DescribeIndexRequest(), timeout=_BUILD_SECONDS)
        answer = client.search(text, limit=limit, ranker=ranker, all=all_)
    for said in answer.notes:
        note(said.message)
    if as_json:
        for match in answer.matches:
            show_json(_record(match, answer, ranker))
    elif answer.matches:
        show("\n".join(_lines(answer)))
        reading = f", read as: {answer.reading}" if answer.reading else ""
        note(
            f"{len(answer.matches):,} of {counted(answer.images_in_index, 'image')} by {ranker}, "
            f"model {' and '.join(answer.model_versions)}{reading}"
        )
        if answer.next_page_token:
            note("There are more. Raise --limit to see them.")


def _probabilities(match: "Match", answer: "SearchResponse") -> dict[str, float | None]:
    pairs = zip(answer.terms, match.term_probabilities, strict=True)
    return {term: None if math.isnan(value) else value for term, value in pairs}


def _record(match: "Match", answer: "SearchResponse", ranker: str) -> dict[str, object]:
    metadata = match.metadata
    return {
        "id": match.id,
        "name": match.name,
        "score": match.score,
        "caption": match.caption,
        "terms": _probabilities(match, answer),
        "mission": metadata.mission or None,
        "camera": metadata.camera or None,
        "sol": metadata.sol if metadata.HasField("sol") else None,
        "product_id": metadata.product_id or None,
        "thumbnail": metadata.is_thumbnail,
        "accepted": match.caption_accepted,
        "unfamiliar": match.unfamiliar,
        "repeats": [repeat.name for repeat in match.repeats],
        "ranker": ranker,
        "model_version": match.model_version,
    }


def _lines(answer: "SearchResponse") -> Iterator[str]:
    width = min(max(len(match.name) for match in answer.matches), 60)
    for match in answer.matches:
        terms = _probabilities(match, answer).items()
        facts = [f"{term} {'?' if value is None else f'{value:.2f}'}" for term, value in terms]
        if match.repeats:
            facts.append(f"+{counted(len(match.repeats), 'repeat')}")
        line = f"{match.score:.3f}  {match.name:<{width}}  {match.caption}"
        # A name or a caption cannot pass for a result of its own.
        yield (f"{line}  ({', '.join(facts)})" if facts else line).replace("\n", " ")
