import pytest

from scoti.hosting import Mode
from scoti.storage.database import open_database
from tests.scoring.stocked import StockedArchive


@pytest.fixture
def archive(deploy, settings):
    """The archive and scoring services as a command runs them."""
    client = deploy("archive", "scoring", mode=Mode.COMMAND).client
    database = open_database(settings)
    yield StockedArchive(client, database)
    database.close()
