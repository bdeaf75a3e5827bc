"""`scoti teach`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from scoti.cli.connect import Data, Json, Server, connect, load_settings
from scoti.cli.console import note, show, show_json
from scoti.errors import BadInput
from scoti.terms.text import counted, valid_text

if TYPE_CHECKING:
    from scoti.client import Client
    from scoti.v1.image_pb2 import TaughtTerm

app = typer.Typer()


@app.command()
def teach(
    term: Annotated[str | None, typer.Argument(help="Without it, lists the taught terms.")] = None,
    images: Annotated[
        list[str] | None,
        typer.Argument(help="Images of the archive that show it: names, paths or product ids."),
    ] = None,
    no: Annotated[
        list[str] | None,
        typer.Option("--no", "--not", metavar="IMAGE", help="One that does not. Can be repeated."),
    ] = None,
    unsure: Annotated[
        int, typer.Option(min=0, max=1000, help="How many of the least sure images to list.")
    ] = 10,
    forget: Annotated[bool, typer.Option("--forget", help="Forget the term instead.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Teach it even though the model knows it.")
    ] = False,
    data: Data = None,
    server: Server = None,
    as_json: Json = False,
) -> None:
    """Teach a new term from a few images, with no retraining.

    It then lists the images that it is least sure of. Look at them, and run it again with those
    that show the term, and --no for those that do not.
    """
    from scoti import lessons
    from scoti.v1.archive_pb2 import ForgetTermRequest

    if (forget and (images or no or term is None)) or (no and term is None):
        raise BadInput("Write `scoti teach TERM IMAGE... --no IMAGE`, or `TERM --forget`.")
    with connect(load_settings(data, server), ["archive", "scoring"]) as client:
        if term is None:
            _list(lessons.taught_terms(client), as_json)
        elif forget:
            client.archive.ForgetTerm(ForgetTermRequest(term=valid_text(term)))
            note(f'Forgot "{term}".')
        elif images and not replace and lessons.already_known(client, term):
            raise BadInput(
                f'Search already knows "{term}". Your examples would take its place in '
                "everybody's searches. If you mean that, add --replace."
            )
        else:
            _teach(
                client, valid_text(term), _answers(client, images or [], no or []), unsure, as_json
            )


def _answers(client: "Client", yes: Sequence[str], no: Sequence[str]) -> dict[str, bool]:
    from scoti.v1.archive_pb2 import GetImageRequest

    answers: dict[str, bool] = {}
    for names, shows in ((yes, True), (no, False)):
        for name in names:
            image = client.archive.GetImage(GetImageRequest(reference=valid_text(name))).image
            if answers.setdefault(image.id, shows) != shows:
                raise BadInput(f"{name} is given both as an example and with --no. Choose one.")
    return answers


def _teach(
    client: "Client", term: str, answers: dict[str, bool], unsure: int, as_json: bool
) -> None:
    from scoti import lessons

    if answers:
        done = lessons.teach(client, term, answers)
        taught, after = done.taught, done.sequence
    else:
        taught, after = lessons.taught_term(client, term), 0
    yes, no = _tally(taught)
    note(f'"{taught.term}" works in any query, from {counted(yes, "example")} and {no} against.')
    matches = lessons.least_sure(client, taught.term, unsure, after) if unsure else []
    if matches:
        note("It is least sure of these. Name those that show it, and the others with --no.")
    for match in matches:
        [probability] = match.term_probabilities
        if as_json:
            show_json({"id": match.id, "name": match.name, "probability": probability})
        else:
            show(f"{probability:.2f}  {match.name}")


def _list(terms: Sequence["TaughtTerm"], as_json: bool) -> None:
    if not terms:
        note("No term is taught yet. Try `scoti teach TERM IMAGE...`.")
    for taught in terms:
        yes, no = _tally(taught)
        if as_json:
            show_json({"term": taught.term, "yes": yes, "no": no})
        else:
            show(f"{taught.term}: {yes} yes, {no} no")


def _tally(taught: "TaughtTerm") -> tuple[int, int]:
    yes = sum(example.shows_term for example in taught.examples)
    return yes, len(taught.examples) - yes
