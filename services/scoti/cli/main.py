"""The `scoti` command."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from scoti.cli import (
    archive,
    backup,
    caption,
    captions,
    demo,
    downlink,
    evaluate,
    models,
    search,
    serve,
    teach,
    train,
    triton,
    users,
)
from scoti.cli.connect import Data, Server
from scoti.cli.console import note
from scoti.errors import ScotiError

app = typer.Typer(
    help="Search planetary images, and order a downlink, by what a geologist would say of them.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _module in (
    demo,
    serve,
    archive,
    search,
    caption,
    downlink,
    captions,
    teach,
    models,
    train,
    evaluate,
    users,
    backup,
    triton,
):
    app.add_typer(_module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"scoti {version('scoti')}")
        raise typer.Exit


@app.callback()
def _before_the_command(
    data: Data = None,
    server: Server = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    # People put these before the command as well as after it.
    if data:
        os.environ["SCOTI_DATA"] = str(data)
    if server:
        os.environ["SCOTI_SERVER"] = server


def run() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # Libraries make many objects that last. Looking among them for garbage, while they load and
    # again at the end, slows a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="scoti")
    except ScotiError as error:
        note(f"scoti: {error}")
        sys.exit(1)
    except OSError as error:
        note(f"scoti: {error.filename}: {error.strerror}" if error.filename else f"scoti: {error}")
        sys.exit(1)
