"""The options that say which SCOTI a command talks to, and the client for it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from scoti.client import Client
    from scoti.settings import Settings

Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The data folder. Default: SCOTI_DATA, or your own."),
]
Server = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A running deployment. Default: SCOTI_SERVER, or none."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def load_settings(data: Path | None, server: str | None = None, **given: object) -> "Settings":
    from scoti.settings import Settings

    options = {"data": data, "server": server, **given}
    return Settings(**{name: value for name, value in options.items() if value is not None})  # type: ignore[arg-type]


@contextmanager
def connect(settings: "Settings", services: Sequence[str]) -> Iterator["Client"]:
    """A client for the services, which run in this process unless the first has an address."""
    if settings.address_of(services[0]):
        from scoti.client import Client

        with Client(settings=settings) as client:
            yield client
    else:
        from scoti.hosting import host_services

        with host_services(services, settings) as running:
            yield running.client
