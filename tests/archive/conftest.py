import pytest

from scoti.hosting import Mode


@pytest.fixture
def client(deploy, any_stores):
    return deploy("archive", "captioning", settings=any_stores, mode=Mode.COMMAND).client


@pytest.fixture
def ids(client, folder):
    """Those of the three images in the archive, in the order of their names."""
    return [result.image_id for result in client.add([folder])]
