"""`scoti models`: model versions, and the rounds that make them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from scoti.cli.connect import Data, Json, Server, connect, load_settings
from scoti.cli.console import note, progress_bar, show, show_json
from scoti.errors import BadInput, Conflict
from scoti.retraining.text_table import text_table
from scoti.terms.text import counted

if TYPE_CHECKING:
    from google.protobuf.message import Message

    from scoti.client import Client
    from scoti.v1.retraining_pb2 import Round

app = typer.Typer()
models = typer.Typer(help="List, retrain, promote and roll back models.", rich_markup_mode=None)
app.add_typer(models, name="models")

Name = Annotated[str, typer.Argument(help="The version's name.")]

# Captioning loads a version before it goes live, which may mean a download and an export.
_SWAP_DEADLINE_SECONDS = 1800


@models.callback(invoke_without_command=True)
def _list_by_default(
    context: typer.Context, data: Data = None, server: Server = None, as_json: Json = False
) -> None:
    if context.invoked_subcommand is None:
        list_versions(data, server, as_json)
    elif data or server or as_json:
        raise BadInput(f"Put the options after `scoti models {context.invoked_subcommand}`.")


@models.command("list")
def list_versions(data: Data = None, server: Server = None, as_json: Json = False) -> None:
    """Show every version, newest first, and when the next round is due."""
    from scoti.v1 import retraining_pb2 as pb

    with _connect(data, server) as client:
        versions = client.retraining.ListVersions(pb.ListVersionsRequest()).versions
        status = client.retraining.GetRetrainingStatus(pb.GetRetrainingStatusRequest())
    if as_json:
        for version in versions:
            _show_message(version)
        return
    rows = [
        (v.name, "live" if v.live else "", v.parent, v.encoder, v.training_images, len(v.terms))
        for v in versions
    ]
    show(text_table(["version", "", "parent", "encoder", "images", "terms"], rows))
    if status.HasField("unfinished_round"):
        note(_summary(status.unfinished_round))
    else:
        have = counted(status.accepted_captions, "accepted caption")
        note(f"The archive has {have}. The next round is due at {status.next_round_at:,}.")


@models.command()
def rounds(data: Data = None, server: Server = None, as_json: Json = False) -> None:
    """Show the latest rounds, and why each ended as it did."""
    from scoti.v1.retraining_pb2 import ListRoundsRequest

    with _connect(data, server) as client:
        found = client.retraining.ListRounds(ListRoundsRequest()).rounds
    if not found:
        note("There has been no round yet. Start one with `scoti models retrain`.")
    for round_ in found:
        _show_round(round_, as_json)


@models.command()
def retrain(data: Data = None, server: Server = None, as_json: Json = False) -> None:
    """Run a round now. Its version goes live if it is no worse."""
    from scoti.v1 import retraining_pb2 as pb

    with _connect(data, server, "captioning") as client, progress_bar() as bar:
        round_ = client.retraining.StartRound(pb.StartRoundRequest()).round
        task, looks = bar.add_task("Waiting", total=100), 0
        while not round_.HasField("end_time"):
            time.sleep(0.5)
            round_ = client.retraining.GetRound(pb.GetRoundRequest(number=round_.number)).round
            bar.update(task, description=round_.step or "Waiting", completed=100 * round_.step_done)
            # A round waits with a cause when a service or a download is out of reach.
            looks = looks + 1 if round_.state == round_.STATE_WAITING and round_.step else 0
            if looks > 4:
                raise Conflict(f"Round {round_.number} waits to be tried again: {round_.step}")
        _show_round(round_, as_json)
        if round_.state == round_.STATE_PROMOTED:
            _note_recaptioning(client)
    if round_.state in (round_.STATE_FAILED, round_.STATE_CANCELLED):
        raise typer.Exit(1)


@models.command()
def cancel(data: Data = None, server: Server = None) -> None:
    """Stop the round that is waiting or training."""
    from scoti.v1.retraining_pb2 import CancelRoundRequest

    with _connect(data, server) as client:
        show(_summary(client.retraining.CancelRound(CancelRoundRequest()).round))


@models.command()
def promote(name: Name, data: Data = None, server: Server = None) -> None:
    """Make a version live, whatever its round found."""
    from scoti.v1.retraining_pb2 import PromoteVersionRequest

    with _connect(data, server, "captioning") as client:
        request = PromoteVersionRequest(version=name)
        client.retraining.PromoteVersion(request, timeout=_SWAP_DEADLINE_SECONDS)
        show(f"{name} is live.")
        _note_recaptioning(client)


@models.command()
def rollback(data: Data = None, server: Server = None) -> None:
    """Go back to the version that was live before this one."""
    from scoti.v1.retraining_pb2 import RollBackRequest

    with _connect(data, server, "captioning") as client:
        reply = client.retraining.RollBack(RollBackRequest(), timeout=_SWAP_DEADLINE_SECONDS)
        show(f"{reply.live_version} is live again.")
        _note_recaptioning(client)


@models.command()
def add(
    path: Annotated[Path, typer.Argument(help="A folder from `scoti train`, or a version's zip.")],
    data: Data = None,
    server: Server = None,
) -> None:
    """Store a version. It does not go live until it is promoted."""
    from scoti.v1.retraining_pb2 import AddVersionRequest

    with _connect(data, server) as client:
        pieces = _as_zip(path, with_encoder=not client.hosts("retraining"))
        name = client.retraining.AddVersion(AddVersionRequest(data=p) for p in pieces).version
    show(f"Added {name}. Make it live with `scoti models promote {name}`.")


@models.command()
def download(
    name: Name,
    folder: Annotated[Path, typer.Argument(help="A new folder to write it to.")],
    data: Data = None,
    server: Server = None,
) -> None:
    """Copy a version to a folder."""
    from scoti.retraining.version_files import fetch_version

    if folder.exists():
        raise Conflict(f"{folder} already exists. Name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _connect(data, server) as client, TemporaryDirectory(dir=folder.parent) as scratch:
        fetch_version(client, name, Path(scratch, "version")).folder.rename(folder)
    show(f"Wrote {name} to {folder}.")


@contextmanager
def _connect(data: Path | None, server: str | None, *more: str) -> Iterator["Client"]:
    with connect(load_settings(data, server), ["retraining", "archive", *more]) as client:
        yield client


def _as_zip(path: Path, *, with_encoder: bool) -> Iterator[bytes]:
    from scoti.models.encoders import DEFAULT_ENCODER
    from scoti.models.version import ModelVersion
    from scoti.retraining.version_files import zip_version
    from scoti.rpc.file_chunks import CHUNK_BYTES

    if not path.is_dir():
        with path.open("rb") as file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")
        return
    version = ModelVersion.open(path)
    with TemporaryDirectory() as scratch:
        # A deployment has the default encoder, and may have no network to fetch another.
        if with_encoder and version.manifest.encoder != DEFAULT_ENCODER:
            version = version.bundle(Path(scratch))
        yield from zip_version(version)


def _note_recaptioning(client: "Client") -> None:
    if client.hosts("archive"):
        note("New images get it now. Older ones are recaptioned while `scoti up` runs.")


def _show_round(round_: "Round", as_json: bool) -> None:
    if as_json:
        _show_message(round_)
    else:
        show(_summary(round_))


def _summary(round_: "Round") -> str:
    state = round_.State.Name(round_.state).removeprefix("STATE_").lower()
    made = f" ({round_.version})" if round_.version else ""
    learnt = f" New terms: {', '.join(round_.new_terms)}." if round_.new_terms else ""
    return (
        f"Round {round_.number}{made}, on {counted(round_.accepted_captions, 'caption')}: "
        f"{state}. {round_.reason or round_.step}{learnt}"
    )


def _show_message(message: "Message") -> None:
    from google.protobuf.json_format import MessageToDict

    show_json(
        MessageToDict(
            message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
        )
    )
