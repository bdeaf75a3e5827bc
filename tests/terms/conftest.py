import pytest

from scoti.terms.glossary import load_glossary


@pytest.fixture(scope="session")
def glossary():
    return load_glossary()
