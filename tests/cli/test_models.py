import json
import shutil

import pytest
from typer.testing import CliRunner

from scoti.cli.main import app
from scoti.errors import Conflict
from scoti.models.version import STARTER, ModelVersion
from tests.retraining.archives import starter_copy


@pytest.fixture
def models(settings):
    return lambda *arguments: CliRunner().invoke(
        app, ["models", *map(str, arguments), "--data", str(settings.data)], catch_exceptions=False
    )


def test_a_new_archive_lists_the_starter_and_when_the_first_round_is_due(models):
    result = models()

    assert f"| {ModelVersion.open(STARTER).name} | live |" in result.stdout
    assert "due at 50" in result.stderr


def test_a_version_is_added_promoted_downloaded_and_rolled_back_with_no_server(models, tmp_path):
    def live():
        listed = map(json.loads, models("list", "--json").stdout.splitlines())
        return [version["name"] for version in listed if version["live"]]

    version = starter_copy(tmp_path / "first")
    models("add", version.folder)
    models("add", shutil.make_archive(tmp_path / "packed", "zip", version.folder))
    models("promote", "first")
    assert live() == ["first"]

    models("download", "first", tmp_path / "back")
    assert ModelVersion.open(tmp_path / "back").digest == version.digest
    with pytest.raises(Conflict, match="already exists"):
        models("download", "first", tmp_path / "back")

    models("rollback")
    assert live() == [ModelVersion.open(STARTER).name]
