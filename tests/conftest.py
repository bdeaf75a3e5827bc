import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from scoti.hosting import Mode, host_services
from scoti.settings import Settings

pytest_plugins = ["tests.stack.stores"]

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
hypothesis_settings.load_profile("seeded")

# Tests must never reach the archive or the server of whoever runs them.
for name in [name for name in os.environ if name.startswith("SCOTI_")]:
    if name != "SCOTI_ENCODER_FOLDER":
        del os.environ[name]


@pytest.fixture(scope="session", autouse=True)
def _private_data_folder(tmp_path_factory):
    os.environ["SCOTI_DATA"] = str(tmp_path_factory.mktemp("default-data"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real mission images beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs real mission images in ../shared, which the project cannot hold")
    return folder


@pytest.fixture
def settings(tmp_path):
    return Settings(data=tmp_path / "data", listen="127.0.0.1:0", web_listen="127.0.0.1:0")


@pytest.fixture
def deploy(settings):
    """Starts real services over real gRPC: `deploy("archive", "captioning").client`."""
    with ExitStack() as stack:
        yield lambda *names, mode=Mode.UP, settings=settings: stack.enter_context(
            host_services(names, settings, mode)
        )


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """Two drawn scenes of each kind, as (path, scene) pairs in one folder. Do not change them."""
    from scoti.demo.scenes import write_scenes

    return write_scenes(tmp_path_factory.mktemp("scenes"), per_kind=2)


@pytest.fixture
def folder(scenes, tmp_path):
    """A folder of three drawn scenes that a test may change."""
    (tmp_path / "images").mkdir()
    for path, _ in scenes[:3]:
        shutil.copy(path, tmp_path / "images")
    return tmp_path / "images"
