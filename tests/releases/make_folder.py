"""Keeps a data folder of this release: `uv run python -m tests.releases.make_folder`.

Run it once for each release, and commit the zip. Never make an older release's zip again.
"""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from scoti import Client
from scoti.demo.scenes import write_scenes
from scoti.hosting import GROUND_SERVICES, Mode, host_services
from scoti.settings import Settings
from scoti.v1 import accounts_pb2, annotation_pb2, archive_pb2, downlink_pb2

NAME, PASSWORD = "fixture", "a password for tests alone"
CAPTION, IMPORTED = "sand ripples with a meteorite", "bedrock with no veins"


def fill(client: Client, scenes: list[Path]) -> None:
    first, second, third = (result.image_id for result in client.add(scenes))
    client.accounts.CreateAccount(
        accounts_pb2.CreateAccountRequest(name=NAME, role="ROLE_EXPERT", password=PASSWORD)
    )
    signed_in = client.accounts.SignIn(accounts_pb2.SignInRequest(name=NAME, password=PASSWORD))
    user = client.acting_as(signed_in.session.token)
    user.annotation.Vote(annotation_pb2.VoteRequest(image_id=second, text=CAPTION))
    table = f"image,caption,source\n{first},{IMPORTED},model-labelled\n".encode()
    user.annotation.ImportCaptions(iter([annotation_pb2.ImportCaptionsRequest(data=table)]))
    user.annotation.SaveSearch(annotation_pb2.SaveSearchRequest(query="veins"))
    example = {"image_id": third, "shows_term": True}
    user.archive.TeachTerm(archive_pb2.TeachTermRequest(term="ledge rock", examples=[example]))
    user.downlink.SubmitTask(downlink_pb2.SubmitTaskRequest(task={"text": "wheel tracks"}))
    client.search("meteorite")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(data=Path(scratch, "data"), listen="127.0.0.1:0")
        drawn = [path for path, _ in write_scenes(Path(scratch, "scenes"), per_kind=1)[:3]]
        # As a remote caller, so that the files are stored and the folder stands alone.
        with (
            host_services(GROUND_SERVICES, settings, Mode.UP) as running,
            Client(running.address, settings=settings) as remote,
        ):
            fill(remote, drawn)
        (settings.data / "token").unlink()
        shutil.make_archive(str(Path(__file__).with_name(version("scoti"))), "zip", settings.data)
