"""`scoti demo`: the real model and services, on scenes that are drawn."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scoti.cli.archive import add_with_progress
from scoti.cli.connect import load_settings
from scoti.cli.console import note, show
from scoti.cli.serve import Listen, WebListen, everything_up

if TYPE_CHECKING:
    from scoti.settings import Settings

app = typer.Typer()

_SCENES_OF_EACH_KIND = 4
_PUBLIC_SET = "https://zenodo.org/records/4033453/files/msl-labeled-data-set-v2.1.zip"
_NEXT_STEP = f"""
To search real Mars images, add the public Curiosity set of Lu and Wagstaff (55 MB, CC BY 4.0).
The patterns leave out its flipped and turned copies:

  scoti add {_PUBLIC_SET} \\
      --exclude '*-f[hv].*' --exclude '*-r[0-9]*'
"""


@app.command()
def demo(
    web: Annotated[bool, typer.Option(help="Serve the web app afterwards, until Ctrl-C.")] = True,
    listen: Listen = None,
    web_listen: WebListen = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: demo/ in your data folder.")
    ] = None,
) -> None:
    """Make an example archive, search it, and open the web app. It needs no data."""
    settings = _apart(load_settings(data, listen=listen, web_listen=web_listen), data)
    _add_and_search(settings)
    if web:
        from scoti.downlink.example import load_example

        with everything_up(settings) as client:
            load_example(client)
            note(_NEXT_STEP)
    else:
        note(_NEXT_STEP)


def _apart(settings: "Settings", data: Path | None) -> "Settings":
    """Drawn scenes must never end up in somebody's real archive."""
    folder = settings.data if data else settings.data_folder() / "demo"
    elsewhere = ("database_url", "store_url", "server", "onboard_address")
    return settings.model_copy(update={"data": folder, **dict.fromkeys(elsewhere)})


def _add_and_search(settings: "Settings") -> None:
    from scoti.demo.scenes import EXAMPLE_SEARCHES, write_scenes
    from scoti.hosting import host_services

    note("These scenes are drawn from height fields, and are not from Mars. The model is real.")
    folder = settings.data_folder() / "drawn-scenes"
    write_scenes(folder, _SCENES_OF_EACH_KIND)
    with host_services(["archive", "captioning", "scoring"], settings) as running:
        add_with_progress(running.client, [str(folder)])
        for query in EXAMPLE_SEARCHES:
            show(f'\nscoti search "{query}"')
            for match in running.client.search(query, limit=3).matches:
                alike = f"  (+{len(match.repeats)} alike)" if match.repeats else ""
                show(f"  {match.score:.2f}  {match.name:<32} {match.caption}{alike}")
    note(f"\nThe scenes are in {folder}\n")
