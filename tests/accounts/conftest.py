import pytest
from argon2 import PasswordHasher, profiles

from scoti.accounts import passwords
from scoti.settings import Settings


@pytest.fixture(autouse=True)
def _quick_hashes(monkeypatch):
    """Still Argon2, but without the cost that is its purpose."""
    monkeypatch.setattr(passwords, "_HASHER", PasswordHasher.from_parameters(profiles.CHEAPEST))


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)])
def settings(request, settings):
    if request.param == "sqlite":
        return settings
    url = request.getfixturevalue("postgres").new_database()
    return Settings(**settings.model_dump() | {"database_url": url})
