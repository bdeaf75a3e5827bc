from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

from scoti.client import Client
from scoti.hosting import Mode, host_services
from scoti.settings import Settings

TOKEN = "a-token-for-both-ends"


@dataclass(frozen=True)
class Ends:
    # Calls the ground's services, and the rover.
    client: Client
    rover: Client
    rover_data: Path


@pytest.fixture(scope="module")
def captioning(tmp_path_factory):
    """Shared, since the model takes a while to load."""
    settings = Settings(data=tmp_path_factory.mktemp("model"), token=TOKEN, listen="127.0.0.1:0")
    with host_services(["captioning"], settings, Mode.REPLICA) as running:
        yield running.address


@pytest.fixture
def link_up(tmp_path, settings, captioning):
    """Starts a rover and a ground, each with a data folder of its own."""

    def start(ground=settings, rover_folder="rover"):
        own = Settings(data=tmp_path / rover_folder, token=TOKEN, listen="127.0.0.1:0")
        rover = stack.enter_context(host_services(["onboard"], own, Mode.REPLICA))
        addresses = {"onboard_address": rover.address, "captioning_address": captioning}
        ground = ground.model_copy(update={"token": own.token, **addresses})
        running = stack.enter_context(host_services(["archive", "downlink"], ground, Mode.REPLICA))
        return Ends(running.client, rover.client, own.data)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def ends(link_up):
    return link_up()


@pytest.fixture(scope="session")
def of_kind(scenes):
    return lambda kind: [path for path, _ in scenes if kind in path.name]
