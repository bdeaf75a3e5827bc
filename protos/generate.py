"""Writes the Python stubs in services/scoti/v1: `python protos/generate.py [SERVICE...]`."""

import os
import subprocess
import sys
from pathlib import Path

PROTOS = Path(__file__).resolve().parent


def generate(out: Path, names: list[str]) -> None:
    sources = [PROTOS / "scoti" / "v1" / f"{name}.proto" for name in names]
    # protoc finds the mypy plug-ins on PATH.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for source in sources or sorted(PROTOS.rglob("*.proto")):
        options = [f"--python_out={out}", f"--mypy_out=quiet:{out}"]
        if "\nservice " in source.read_text():
            options += [f"--grpc_python_out={out}", f"--mypy_grpc_out=quiet,only_sync:{out}"]
        command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", *options, source]
        subprocess.run(command, check=True, env={**os.environ, "PATH": path})


if __name__ == "__main__":
    generate(PROTOS.parent / "services", sys.argv[1:])
