import shutil

import pytest
from PIL import Image

from scoti.hosting import Mode, host_services
from scoti.settings import Settings
from tests.annotation.team import IMAGES, Team


@pytest.fixture(scope="session")
def pictures(tmp_path_factory, scenes):
    """0.jpg, 1.jpg and so on, and two different files that are both named twin.jpg."""
    folder = tmp_path_factory.mktemp("pictures")
    names = [f"{number}.jpg" for number in range(IMAGES - 2)] + ["a/twin.jpg", "b/twin.jpg"]
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(exist_ok=True)
        with Image.open(scenes[number % len(scenes)][0]) as scene:
            scene.convert("RGB").crop((number, 0, *scene.size)).save(folder / name)
    return folder


@pytest.fixture(scope="session")
def captioned_data(tmp_path_factory, pictures):
    """The model runs once, and each test gets a copy of the data folder that it filled."""
    settings = Settings(data=tmp_path_factory.mktemp("captioned"))
    with host_services(["archive", "captioning"], settings) as running:
        assert sum(bool(result.image_id) for result in running.client.add([pictures])) == IMAGES
    return settings.data


@pytest.fixture
def data(settings, captioned_data):
    return shutil.copytree(captioned_data, settings.data, ignore=shutil.ignore_patterns("cache"))


@pytest.fixture
def start(data, deploy, monkeypatch):
    def start(*more_services, **options):
        for name, value in options.items():
            monkeypatch.setenv(f"SCOTI_{name.upper()}", str(value))
        services = ["accounts", "archive", "annotation", *more_services]
        return Team(deploy(*services, mode=Mode.UP).client)

    return start


@pytest.fixture
def team(start):
    return start()
