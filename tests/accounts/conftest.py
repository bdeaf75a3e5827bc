import pytest
from argon2 import PasswordHasher, profiles

from scoti.accounts import passwords


@pytest.fixture(autouse=True)
def _quick_hashes(monkeypatch):
    """Still Argon2, but without the cost that is its purpose."""
    monkeypatch.setattr(passwords, "_HASHER", PasswordHasher.from_parameters(profiles.CHEAPEST))
