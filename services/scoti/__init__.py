"""Science captioning of terrain images: search an archive or order a downlink by text."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scoti.client import Client
    from scoti.scoring.bleu import bleu

__all__ = ["Client", "bleu"]

_HOMES = {"Client": "scoti.client", "bleu": "scoti.scoring.bleu"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `scoti --help` imports neither gRPC nor NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'scoti' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
