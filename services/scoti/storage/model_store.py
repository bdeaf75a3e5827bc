"""Model versions in the blob store, each under models/<name>/ and never changed."""

import re
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

from scoti.errors import BadInput, Conflict, NotFound
from scoti.models.version import MANIFEST, STARTER, ModelVersion
from scoti.storage.store import Store

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


class ModelStore:
    """`cache` holds local copies, and can be deleted at any time."""

    def __init__(self, store: Store, cache: Path) -> None:
        self._store = store
        self._cache = cache

    def has(self, name: str) -> bool:
        return self._store.exists(f"{_prefix(name)}/{MANIFEST}")

    def names(self) -> list[str]:
        keys = self._store.keys("models")
        return sorted(key.split("/")[1] for key in keys if key.endswith(f"/{MANIFEST}"))

    def put(self, version: ModelVersion) -> None:
        """Stores a version. Storing it again can add its encoder, but can change nothing."""
        prefix = _prefix(version.name)
        if self.has(version.name) and self._fetch(version.name).digest != version.digest:
            raise Conflict(f"Another model version is named {version.name}. Choose a new name.")
        files = [path for path in version.folder.rglob("*") if path.is_file()]
        # The manifest goes last, so that a version is whole once it can be seen.
        for path in sorted(files, key=lambda path: path.name == MANIFEST):
            self._store.put(f"{prefix}/{path.relative_to(version.folder).as_posix()}", path)
        shutil.rmtree(self._cache / version.name, ignore_errors=True)

    def open(self, name: str) -> ModelVersion:
        """The stored version of that name. The starter needs no storing."""
        starter = ModelVersion.open(STARTER)
        return starter if name == starter.name and not self.has(name) else self._fetch(name)

    def forget_copy(self, name: str) -> None:
        """Drops a local copy that proved damaged, so that the next `open` fetches it again."""
        _prefix(name)
        shutil.rmtree(self._cache / name, ignore_errors=True)

    def _fetch(self, name: str) -> ModelVersion:
        prefix, folder = _prefix(name), self._cache / name
        self._cache.mkdir(parents=True, exist_ok=True)
        with FileLock(self._cache / ".lock"):
            if not folder.is_dir():
                if not self.has(name):
                    raise NotFound(f"There is no model version {name}. See `scoti models`.")
                with tempfile.TemporaryDirectory(dir=self._cache, prefix=".") as scratch:
                    draft = Path(scratch) / name
                    for key in self._store.keys(prefix):
                        path = draft / key.removeprefix(f"{prefix}/")
                        path.parent.mkdir(parents=True, exist_ok=True)
                        self._store.download(key, path)
                    draft.rename(folder)
        return ModelVersion.open(folder)


def _prefix(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise BadInput(f"{name[:80]!r} is not the name of a model version. See `scoti models`.")
    return f"models/{name}"
