from pathlib import Path

import scoti.v1
from protos.generate import generate


def test_the_committed_stubs_match_the_protos(tmp_path):
    generate(tmp_path, [])

    def stubs(folder):
        return {path.name: path.read_text() for path in folder.glob("*_pb2*.py*")}

    fresh = stubs(tmp_path / "scoti" / "v1")
    assert fresh
    assert stubs(Path(scoti.v1.__file__).parent) == fresh, "run: uv run python protos/generate.py"
