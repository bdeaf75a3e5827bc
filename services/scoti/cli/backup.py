"""`scoti backup` and `scoti restore`."""

import shutil
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scoti.cli.connect import Data, load_settings
from scoti.cli.console import note
from scoti.errors import BadInput, NotFound

if TYPE_CHECKING:
    from scoti.settings import Settings

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new zip file.")], data: Data = None
) -> None:
    """Save records, accounts, previews, uploads and model versions. SCOTI can keep running.

    Files that were added where they lie are yours, and are not copied.
    """
    from scoti.backup import back_up
    from scoti.storage.database import DATABASE_FILE, open_database
    from scoti.storage.store import open_store

    settings = _storage_settings(data)
    if not (settings.database_url or (settings.data / DATABASE_FILE).exists()):
        raise NotFound(f"{settings.data} holds no archive. Name the data folder with --data.")
    with closing(open_database(settings)) as database:
        back_up(database, open_store(settings), file)
    note(f"Saved {file}.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="What `scoti backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Replace what is there.")] = False,
    data: Data = None,
) -> None:
    """Bring a backup back. SCOTI can keep running."""
    from scoti.backup import restore
    from scoti.storage.database import open_database
    from scoti.storage.store import open_store

    settings = _storage_settings(data)
    with closing(open_database(settings)) as database:
        restore(database, open_store(settings), file, settings.data_folder(), replace=replace)
    shutil.rmtree(settings.model_cache(), ignore_errors=True)
    note(f"Restored {file}.")


def _storage_settings(data: Path | None) -> "Settings":
    settings = load_settings(data)
    if settings.server and not (data or settings.database_url):
        raise BadInput(
            "This command works on the database and store themselves, not through a server. "
            "Give --data, or set SCOTI_DATABASE_URL and SCOTI_STORE_URL."
        )
    return settings
