"""How commands print: results on standard output, everything else on standard error."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: str) -> str:
    """Users' text without the characters that would steer a terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def show(text: str) -> None:
    typer.echo(plain(text))


def show_json(record: Mapping[str, object]) -> None:
    typer.echo(json.dumps(record))


def note(text: str) -> None:
    typer.echo(plain(text), err=True)


def progress_bar() -> "Progress":
    """A Rich progress display that draws only on a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
