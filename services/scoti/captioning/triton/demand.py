"""How captioning and Triton's publishers agree, through the store, on the versions to serve."""

import time

from scoti.errors import NotFound
from scoti.models.version import ModelVersion
from scoti.storage.store import Store

_WANTED, _REFUSED = "triton/wanted", "triton/refused"


def model_name(version: ModelVersion) -> str:
    """It holds the digest, so token ids are never read with another version's vocabulary."""
    return f"{version.name}-{version.digest[:16]}"


class Demand:
    def __init__(self, store: Store) -> None:
        self._store = store

    def begin(self) -> None:
        """SeaweedFS makes a bucket at its first write, and refuses to list it until then."""
        self._store.put("triton/begun", b"")

    def want(self, name: str) -> None:
        self._store.put(f"{_WANTED}/{name}", str(time.time_ns()).encode())

    def wanted(self) -> dict[str, int]:
        """When each version was last asked for, the latest first."""
        times = {
            key.rpartition("/")[2]: int(self._store.get(key)) for key in self._store.keys(_WANTED)
        }
        return dict(sorted(times.items(), key=lambda entry: -entry[1]))

    def refuse(self, name: str, cause: str) -> None:
        self._store.put(f"{_REFUSED}/{name}", cause.encode())

    def refusal(self, name: str) -> str | None:
        try:
            return self._store.get(f"{_REFUSED}/{name}").decode()
        except NotFound:
            return None

    def forget_refusal(self, name: str) -> None:
        self._store.delete(f"{_REFUSED}/{name}")
