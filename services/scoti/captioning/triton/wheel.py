"""A real Triton server for the CPU, from NVIDIA's wheel, where there is no container to run."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from scoti.errors import Conflict, Unavailable

WHEEL = "nvidia-pytriton==0.7.0"
_PYTHON = sysconfig.get_python_version()
_BACKEND = "from scoti.captioning.triton.backend import TritonPythonModel\n"


def server_command() -> tuple[list[str], dict[str, str]]:
    """The start of Triton's command line, and what it needs in its environment."""
    home = install()
    server = home / "pytriton" / "tritonserver"
    command = [str(server / "bin" / "tritonserver"), f"--backend-directory={server / 'backends'}"]
    # The backend's interpreter finds this environment's packages by the first `python3` on PATH.
    return command, {
        "PATH": _before(Path(sys.executable).parent, "PATH"),
        "LD_LIBRARY_PATH": _before(sysconfig.get_config_var("LIBDIR"), "LD_LIBRARY_PATH"),
    }


def install() -> Path:
    """Puts the wheel in the user's cache folder, unless it is there."""
    if platform.system() != "Linux":
        raise Conflict("Triton runs only on Linux. Leave SCOTI_TRITON_ADDRESS unset here.")
    home = user_cache_path("scoti", ensure_exists=True) / f"{WHEEL}-python{_PYTHON}"
    with FileLock(f"{home}.lock"):
        if not home.exists():
            with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
                draft = Path(scratch) / "wheel"
                _download(draft)
                _add_backend(draft / "pytriton" / "tritonserver")
                draft.rename(home)
    return home


def _download(folder: Path) -> None:
    uv = shutil.which("uv")
    pip = [uv, "pip", "install", "--python", sys.executable] if uv else None
    # Its dependencies are for a part that is not used, and would force NumPy 1.
    command = [
        *(pip or [sys.executable, "-m", "pip", "install"]),
        *("--quiet", "--no-deps", "--target", str(folder), WHEEL),
    ]
    installed = subprocess.run(command, capture_output=True, text=True, check=False)
    if installed.returncode:
        raise Unavailable(f"{WHEEL} could not be installed: {installed.stderr.strip()}")


def _add_backend(server: Path) -> None:
    stub = server / "python_backend_stubs" / _PYTHON / "triton_python_backend_stub"
    if not stub.exists():
        raise Conflict(f"{WHEEL} does not support Python {_PYTHON}. Use 3.11, 3.12 or 3.13.")
    shutil.copy(stub, server / "backends" / "python")
    (server / "backends" / "pytorch").mkdir()
    (server / "backends" / "pytorch" / "model.py").write_text(_BACKEND)


def _before(folder: Path | str, variable: str) -> str:
    return os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))
