import json

import pytest
from typer.testing import CliRunner

from scoti.cli.main import app
from scoti.errors import BadInput, NotFound

DUNES, OTHER_DUNES = "drawn-sand-dunes-000.jpg", "drawn-sand-dunes-001.jpg"
PEBBLES = "drawn-pebbles-000.jpg"


@pytest.mark.slow
def test_a_term_taught_from_one_image_finds_another_until_it_is_forgotten(settings, scenes):
    def scoti(*arguments):
        command = [*arguments, "--json", "--data", str(settings.data)]
        result = CliRunner().invoke(app, command, catch_exceptions=False)
        return [json.loads(line) for line in result.stdout.splitlines()]

    scoti("add", str(scenes[0][0].parent))
    unsure = scoti("teach", "Whalebacks", DUNES, "--no", PEBBLES, "--unsure", "3")
    assert len({line["name"] for line in unsure} - {DUNES, PEBBLES}) == 3
    assert {line["name"] for line in scoti("search", "whaleback", "--all", "--limit", "2")} == {
        DUNES,
        OTHER_DUNES,
    }

    with pytest.raises(NotFound, match="absent"):
        scoti("teach", "whaleback", OTHER_DUNES, "absent.jpg")
    with pytest.raises(BadInput, match="both"):
        scoti("teach", "whaleback", OTHER_DUNES, "--no", OTHER_DUNES)
    assert scoti("teach") == [{"term": "whaleback", "yes": 1, "no": 1}]

    scoti("teach", "whaleback", "--forget")
    assert scoti("teach") == []

    for known in ("Vein", "veined", "ripples", "wheel tracks"):
        with pytest.raises(BadInput, match="--replace"):
            scoti("teach", known, DUNES)
    assert scoti("teach") == []
    scoti("teach", "veins", DUNES, "--replace")
    scoti("teach", "veins", OTHER_DUNES)
    assert scoti("teach") == [{"term": "veins", "yes": 2, "no": 0}]
    for new in ("mudstone", "white seams", "dark sand"):
        assert scoti("teach", new, DUNES)
