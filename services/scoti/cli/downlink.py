"""`scoti prioritize`."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from scoti.cli.archive import Exclude
from scoti.cli.caption import captioning_services
from scoti.cli.connect import Data, Json, Server, connect, load_settings
from scoti.cli.console import note, progress_bar, show, show_json
from scoti.errors import BadInput, NotFound
from scoti.terms.text import counted, valid_text

if TYPE_CHECKING:
    from scoti.downlink.frames import Frame
    from scoti.downlink.planner import Plan
    from scoti.downlink.survey import Survey
    from scoti.downlink.tasks import Task
    from scoti.terms.query import Query

app = typer.Typer()


@app.command()
def prioritize(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Files, folders, zip or tar archives, or URLs."),
    ],
    task: Annotated[
        list[str],
        typer.Option(
            metavar="TEXT", help='What to send, such as "veins weight:2 quota:5". Can be repeated.'
        ),
    ],
    budget: Annotated[str, typer.Option(metavar="SIZE", help="Such as 500Mbit or 60MB.")],
    novelty: Annotated[
        str,
        typer.Option(metavar="SHARE", help="For images unlike the rest, such as 0.2 or 20%."),
    ] = "10%",
    ranker: Annotated[
        Literal["terms", "bleu", "bleu-smoothed"],
        typer.Option(help="The BLEU rankers give the papers' plain order."),
    ] = "terms",
    must_send: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Goes first. Can be repeated.")
    ] = None,
    sent: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Images that earlier passes sent. Can be repeated."),
    ] = None,
    exclude: Exclude = None,
    data: Data = None,
    server: Server = None,
    as_json: Json = False,
) -> None:
    """Choose the images to send within a budget, and print them in sending order.

    An image costs the bits of its data file. Nothing is stored.
    """
    from scoti.downlink.budget import parse_bits
    from scoti.downlink.planner import Policy, plan, read_tasks
    from scoti.downlink.survey import Survey
    from scoti.downlink.tasks import parse_task
    from scoti.scoring.rankers import Ranker
    from scoti.terms.glossary import load_glossary

    policy = Policy(parse_bits(budget), _parse_share(novelty), Ranker(ranker))
    tasks = [parse_task(part) for text in task for part in _parts(text)]
    settings = load_settings(data, server)
    glossary = load_glossary(settings.glossary)
    with connect(settings, captioning_services(settings)) as client:
        survey = Survey(client)
        if policy.ranker is Ranker.TERMS:
            _check_usable(read_tasks(tasks, survey.terms, glossary), survey.out_of_date)
        frames = _look(survey, paths, exclude or ())
        earlier = _look(survey, sent, exclude or ()) if sent else []
    gone = set(map(_identity, earlier))
    frames = [frame for frame in frames if _identity(frame) not in gone]
    frames = _mark_must_send(frames, must_send or ())
    planned = plan(frames, survey.terms, tasks, policy, glossary, sent=earlier)

    for record in _records(planned, tasks):
        if as_json:
            show_json(record)
        else:
            show("{rank:>4}  {name}  {bits:,} bits  {reason}".format(**record))
    for line in _summary(planned, tasks, len(frames), policy.budget):
        note(line)


def _parts(text: str) -> list[str]:
    """As in a search, a semicolon separates tasks."""
    return [part for part in valid_text(text).split(";") if part.strip()] or [""]


def _parse_share(text: str) -> float:
    number = text.strip().removesuffix("%")
    try:
        share = float(number) / (1 if number == text.strip() else 100)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise BadInput(f"--novelty {text}: give a share of the budget, such as 0.2 or 20%.")
    return share


def _check_usable(queries: Sequence["Query"], out_of_date: set[str]) -> None:
    if stale := out_of_date.intersection(term for query in queries for term in query.terms):
        raise BadInput(
            f'"{min(stale)}" was taught under another model version. Run `scoti up` until the '
            "archive is recaptioned, which fits it again."
        )
    if not any(query.clauses for query in queries):
        notes = " ".join(str(note) for query in queries for note in query.notes)
        raise BadInput(f"No task can match anything. {notes}")


def _look(survey: "Survey", paths: Sequence[str], exclude: Sequence[str]) -> list["Frame"]:
    from scoti.adding import found_products
    from scoti.downlink.sighting import Unreadable

    frames = {}
    with found_products(paths, exclude) as found, progress_bar() as bar:
        causes = [f"{skipped.name}: {skipped.cause}" for skipped in found.skipped]
        seen = survey.frames(found.products)
        seen_so_far = bar.track(seen, total=len(found.products), description="Captioning")
        for frame, product in zip(seen_so_far, found.products, strict=True):
            if isinstance(frame, Unreadable):
                causes.append(frame.cause)
            else:
                frames[product.data.parent.resolve() / product.data.name] = frame
    for cause in causes:
        note(f"Skipped {cause}")
    if not frames:
        raise NotFound(f"{', '.join(paths)}: no image is there. Check the path and --exclude.")
    return _told_apart(frames)


def _told_apart(by_path: dict[Path, "Frame"]) -> list["Frame"]:
    """Files with one name are named with as much of their paths as differs."""
    folders = defaultdict(list)
    for path, frame in by_path.items():
        folders[frame.name].append(path.parent)
    shared = {name: os.path.commonpath(its) for name, its in folders.items()}
    return [
        frame._replace(name=valid_text(path.relative_to(shared[frame.name]).as_posix()))
        for path, frame in by_path.items()
    ]


def _identity(frame: "Frame") -> tuple[str, int, bytes]:
    """Uncompressed frames all have one size, and a camera may use a name again."""
    return PurePath(frame.name).name, frame.bits, frame.speckle


def _mark_must_send(frames: Sequence["Frame"], references: Sequence[str]) -> list["Frame"]:
    names = [f"/{frame.name}" for frame in frames]
    wanted = set()
    for reference in references:
        path = f"/{PurePath(valid_text(reference)).as_posix()}"
        meant = {name for name in names if path.endswith(name) or name.endswith(path)}
        if not meant:
            raise NotFound(f"--must-send {reference}: no image that waits has that file name.")
        wanted |= meant
    return [frame._replace(must_send=f"/{frame.name}" in wanted) for frame in frames]


def _records(planned: "Plan", tasks: Sequence["Task"]) -> Iterator[dict[str, object]]:
    total = 0
    for rank, verdict in enumerate(planned.order, 1):
        total += verdict.frame.bits
        yield {
            "name": verdict.frame.name,
            "bits": verdict.frame.bits,
            "reason": verdict.reason,
            "cause": verdict.cause.name.lower(),
            "rank": rank,
            "total_bits": total,
            "caption": verdict.frame.caption,
            "tasks": {tasks[at].text: round(score, 4) for at, score in verdict.served.items()},
        }


def _summary(planned: "Plan", tasks: Sequence["Task"], images: int, budget: int) -> Iterator[str]:
    from scoti.downlink.budget import format_bits

    yield from planned.notes
    for verdict in planned.waiting:
        if verdict.frame.must_send:
            yield f"{verdict.frame.name} must be sent, but does not fit. Raise the budget."
    yield (
        f"{len(planned.order):,} of {counted(images, 'image')}, "
        f"{format_bits(planned.bits)} of {format_bits(budget)}."
    )
    for at, (task, left) in enumerate(zip(tasks, planned.matches_left, strict=True)):
        served = sum(at in verdict.served for verdict in planned.order)
        yield f"  {task.text}: {counted(served, 'image')}; likely matches left: {left:,}"
