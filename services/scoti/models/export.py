"""A version as one TorchScript module. No other file touches `torch.jit`.

The module takes uint8 pixels [B, 224, 224, 3], and gives:

    token ids           int64   [B, 20]     padded with zeros
    term probabilities  float32 [B, terms]
    embedding           float32 [B, 1536]   of unit length
    attention           float32 [B, 20, P]  over the encoder's square grid, for each word
    familiarity         float32 [B]         below 0.5 is unfamiliar
"""

import hashlib
import io
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
import torch
from torch import Tensor

from scoti.errors import BadInput
from scoti.models.backbone import DTYPES, Backbone, Precision, default_precision
from scoti.models.captioner import Captioner, Heads
from scoti.models.dinov2 import Dinov2, OneDnnLinear
from scoti.models.version import ModelVersion

Outputs = tuple[Tensor, Tensor, Tensor, Tensor, Tensor]
Module = Callable[[Tensor], Outputs]

# Each export holds the encoder, and every retraining round brings a new one.
_CACHED_EXPORTS = 6
# The patches of a batch. Any other number works too.
_USUAL_ROWS = 1600
# TorchScript's compiler is shared by the whole process, and is not thread-safe.
_COMPILER = threading.Lock()


def export_module(
    version: ModelVersion, path: Path, device: str = "cpu", precision: Precision | None = None
) -> None:
    _write_whole(path, _script(version, device, _checked(device, precision)))


def load_module(
    version: ModelVersion, device: str = "cpu", precision: Precision | None = None
) -> Module:
    """Takes the export from the user's cache folder, and makes it if it is not there."""
    precision = _checked(device, precision)
    path = _cache_folder() / f"{_cache_key(version, device, precision)}.pt"
    try:
        module = _load(path.read_bytes(), device)
    except (OSError, RuntimeError):
        scripted = _script(version, device, precision)
        module = _load(scripted, device)
        with suppress(OSError):  # A pod's home may be read-only. Then each start exports anew.
            _write_whole(path, scripted)
    with suppress(OSError):
        path.touch()
        by_last_use = sorted(path.parent.glob("*.pt"), key=lambda file: file.stat().st_mtime)
        for stale in by_last_use[:-_CACHED_EXPORTS]:
            stale.unlink()
    return module


def load_exported(path: Path, device: str = "cpu") -> Module:
    """Loads what `export_module` wrote. TorchScript is code, so never pass a stranger's file."""
    return _load(path.read_bytes(), device)


def _checked(device: str, precision: Precision | None) -> Precision:
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:
        raise BadInput(f"torch cannot use the device {device!r} here. Try 'cpu'.") from error
    if precision is not None and precision not in DTYPES:
        raise BadInput(f"There is no precision {precision!r}. Choose from {', '.join(DTYPES)}.")
    return precision or default_precision(device)


def _cache_folder() -> Path:
    return platformdirs.user_cache_path("scoti") / "exports"


def _cache_key(version: ModelVersion, device: str, precision: Precision) -> str:
    key = hashlib.sha256(f"{version.digest} {device} {precision} {torch.__version__}".encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        key.update(source.read_bytes())
    return key.hexdigest()[:32]


def _script(version: ModelVersion, device: str, precision: Precision) -> bytes:
    heads = Heads.load(version)
    backbone = Backbone(version.encoder_weights(), precision)
    native_bf16 = device == "cpu" and precision == default_precision() == "bf16"
    if isinstance(backbone.network, Dinov2) and native_bf16:
        backbone.network.fuse()
    captioner = Captioner(backbone, heads)
    scripted = io.BytesIO()
    with _quietly():
        module = torch.jit.script(captioner.requires_grad_(False).eval().to(device))
        # These stay attributes, so that `_load` can lay them out anew.
        fused = [f"{n}.weight" for n, m in captioner.named_modules() if isinstance(m, OneDnnLinear)]
        torch.jit.save(torch.jit.freeze(module, fused, optimize_numerics=False), scripted)
    return scripted.getvalue()


def _load(scripted: bytes, device: str) -> Module:
    with _quietly():
        module = torch.jit.load(io.BytesIO(scripted), map_location=device)
    for layer in module.modules():
        if layer.original_name == OneDnnLinear.__name__:
            # Each call would otherwise copy the weights into this layout, which cannot be saved.
            layer.weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight, _USUAL_ROWS)

    def run(pixels: Tensor) -> Outputs:
        # The optimising executor stalls on each new batch size, and wins nothing here.
        with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            outputs: Outputs = module(pixels.to(device))
        return outputs

    return run


def _write_whole(path: Path, content: bytes) -> None:
    """Another process sees all of the file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    partial.write_bytes(content)
    partial.replace(path)


@contextmanager
def _quietly() -> Iterator[None]:
    """TorchScript is deprecated, but it is what Triton's PyTorch backend runs."""
    with _COMPILER, warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*torch.jit.*")
        yield
