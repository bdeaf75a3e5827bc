import shutil
from functools import cache

import psycopg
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
def filled(tmp_path_factory, pictures):
    """The model runs once for each kind of database, and tests get copies of what it filled."""

    @cache
    def fill(postgres):
        url = postgres and postgres.new_database()
        settings = Settings(data=tmp_path_factory.mktemp("filled"), database_url=url)
        with host_services(["archive", "captioning"], settings) as running:
            assert sum(bool(result.image_id) for result in running.client.add([pictures])) == IMAGES
        return settings.data, url

    return fill


@pytest.fixture
def copy_archive(request, tmp_path_factory, filled):
    on_postgresql = getattr(request, "param", None) == "postgresql"
    postgres = request.getfixturevalue("postgres") if on_postgresql else None
    original, url = filled(postgres)

    def copy():
        data = tmp_path_factory.mktemp("copy")
        shutil.copytree(original, data, dirs_exist_ok=True, ignore=shutil.ignore_patterns("cache"))
        if postgres:
            with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {data.name} TEMPLATE {url.rpartition('/')[2]}")
        return Settings(
            data=data, listen="127.0.0.1:0", database_url=postgres and postgres.url(data.name)
        )

    return copy


@pytest.fixture
def settings(copy_archive, monkeypatch):
    settings = copy_archive()
    if settings.database_url:
        monkeypatch.setenv("SCOTI_DATABASE_URL", settings.database_url.get_secret_value())
    return settings


@pytest.fixture
def start(deploy, monkeypatch):
    def start(*more_services, **options):
        for name, value in options.items():
            monkeypatch.setenv(f"SCOTI_{name.upper()}", str(value))
        services = ["accounts", "archive", "annotation", *more_services]
        return Team(deploy(*services, mode=Mode.UP).client)

    return start


@pytest.fixture
def team(start):
    return start()
