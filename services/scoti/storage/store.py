"""Blobs in a folder or on S3, chosen by URL. A blob appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from scoti.errors import BadInput, NotFound, Unavailable
from scoti.settings import Settings

STORE_FOLDER = "store"


class Store:
    def __init__(self, backend: LocalStore | S3Store) -> None:
        self._backend = backend

    def put(self, key: str, content: bytes | Path) -> None:
        with _explained(key):
            self._backend.put(key, content)
        if isinstance(self._backend, LocalStore) and self._backend.prefix:
            _flush(self._backend.prefix / key)

    def get(self, key: str) -> bytes:
        with _explained(key):
            return bytes(self._backend.get(key).bytes())

    def download(self, key: str, path: Path) -> None:
        with _explained(key), path.open("wb") as file:
            file.writelines(self._backend.get(key).stream())

    def exists(self, key: str) -> bool:
        with suppress(NotFound), _explained(key):
            self._backend.head(key)
            return True
        return False

    def delete(self, key: str) -> None:
        with suppress(NotFound), _explained(key):
            self._backend.delete(key)

    def keys(self, prefix: str) -> Iterator[str]:
        with _explained(prefix):
            for page in self._backend.list(prefix or None):
                yield from (entry["path"] for entry in page)


def open_store(settings: Settings) -> Store:
    """S3 takes its endpoint and keys from the usual AWS_* variables."""
    url = settings.store_url
    if url is None:
        return Store(LocalStore(settings.data_folder() / STORE_FOLDER, mkdir=True))
    if url.startswith("file://"):
        return Store(LocalStore.from_url(url, mkdir=True))
    if url.startswith("s3://"):
        return Store(S3Store.from_url(url, retry_config={"retry_timeout": timedelta(seconds=20)}))
    raise BadInput("SCOTI_STORE_URL must start with s3:// or file://.")


def _flush(path: Path) -> None:
    """A record that names the blob is about to be committed, and must not outlast it."""
    for entry in (path, path.parent) if os.name == "posix" else ():
        descriptor = os.open(entry, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _explained(key: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise NotFound(f"{key} is not in the store.") from error
    except BaseError as error:
        cause = str(error).partition("\n")[0]
        raise Unavailable(f"The store cannot be used: {cause}") from error
