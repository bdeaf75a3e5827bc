import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scoti.hosting import GROUND_SERVICES, Mode, host_services
from scoti.rpc.callers import owner_token
from scoti.settings import Settings
from scoti.v1.archive_pb2 import GetArchiveStatusRequest
from scoti.v1.scoring_pb2 import DescribeIndexRequest
from tests.stack.programs import ROOT, program

pytestmark = pytest.mark.stack

# An example, and the lines that the page says it prints.
EXAMPLES = re.findall(
    r"```(python|sh)\n(.*?)```(?:\n\n```text\n(.*?)```)?",
    (ROOT / "docs" / "api.md").read_text(),
    re.DOTALL,
)


@pytest.fixture(scope="module")
def workplace(tmp_path_factory, scenes):
    """A reader's folder and variables."""
    folder = tmp_path_factory.mktemp("reader")
    shutil.copytree(scenes[0][0].parent, folder / "images")
    shutil.copy(scenes[0][0], folder / "rock.jpg")
    (folder / "protos").symlink_to(ROOT / "protos")
    settings = Settings(data=folder / "data", listen="127.0.0.1:0")
    with host_services(GROUND_SERVICES, settings, Mode.UP) as running:
        list(running.client.add([path for path, _ in scenes[:4]]))
        sequence = running.client.archive.GetArchiveStatus(GetArchiveStatusRequest()).sequence
        running.client.scoring.DescribeIndex(DescribeIndexRequest(min_sequence=sequence))
        variables = {
            "SCOTI_SERVER": running.address,
            "SCOTI_TOKEN": owner_token(settings.data),
            "PATH": f"{os.environ['PATH']}{os.pathsep}{Path(program('grpcurl')).parent}",
        }
        yield {"cwd": folder, "env": os.environ | variables}


@pytest.mark.parametrize(("language", "code", "printed"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_runs_and_prints_what_the_page_says(workplace, language, code, printed):
    interpreter = [sys.executable] if language == "python" else ["bash", "-eo", "pipefail"]
    run = subprocess.run([*interpreter, "-c", code], capture_output=True, text=True, **workplace)
    assert run.returncode == 0, run.stderr
    # Where the page shows no output, the example names the pictures that it was about.
    for line in printed.splitlines() or [".jpg"]:
        assert line in run.stdout
