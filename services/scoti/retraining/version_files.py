"""A model version as one zip file, which is how it travels to and from a deployment."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from scoti.client import Client
from scoti.errors import BadInput
from scoti.models.encoders import WEIGHTS_FILE
from scoti.models.version import ENCODER_FOLDER, MANIFEST, WEIGHTS, ModelVersion
from scoti.rpc.file_chunks import CHUNK_BYTES
from scoti.v1.retraining_pb2 import DownloadVersionRequest

MAX_ZIP_BYTES = 2**30
# The only files that are ever packed or unpacked, each with its greatest size.
_FILES = {
    MANIFEST: 4 * 2**20,
    WEIGHTS: 256 * 2**20,
    f"{ENCODER_FOLDER}/{WEIGHTS_FILE}": 700 * 2**20,
}


def zip_version(version: ModelVersion) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file:
        with zipfile.ZipFile(file, "w", strict_timestamps=False) as packed:
            for name in _FILES:
                if (version.folder / name).exists():
                    packed.write(version.folder / name, f"{version.name}/{name}")
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def unzip_version(chunks: Iterable[bytes], folder: Path) -> ModelVersion:
    with tempfile.TemporaryFile() as file:
        for chunk in chunks:
            if file.tell() + len(chunk) > MAX_ZIP_BYTES:
                raise BadInput(f"A model version may have {MAX_ZIP_BYTES >> 30} GB.")
            file.write(chunk)
        try:
            with zipfile.ZipFile(file) as packed:
                _unpack(packed, folder)
        # RuntimeError is for encrypted members and unknown compression.
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise BadInput(
                f"The model version is not a readable zip file ({error}). "
                "Give a version's folder, or a zip of one."
            ) from error
    return ModelVersion.open(folder)


def receive_version(chunks: Iterable[bytes], folder: Path) -> ModelVersion:
    """Refuses an upload that could not run, since a stored version can never be mended."""
    try:
        version = unzip_version(chunks, folder)
        from scoti.models.captioner import Heads

        Heads.load(version)
        if (folder / ENCODER_FOLDER).exists():
            version.encoder_weights()
    except BadInput as error:
        # The sender knows the files by their own names.
        raise BadInput(str(error).replace(f"{folder}/", "")) from error
    return version


def fetch_version(client: Client, name: str, folder: Path) -> ModelVersion:
    """A deployment's version of that name, or its live one if the name is empty."""
    replies = client.retraining.DownloadVersion(DownloadVersionRequest(version=name))
    return unzip_version((reply.data for reply in replies), folder)


def _unpack(packed: zipfile.ZipFile, folder: Path) -> None:
    members = {member.filename: member for member in packed.infolist()}
    homes = [path.removesuffix(MANIFEST) for path in members if f"/{path}".endswith(f"/{MANIFEST}")]
    if len(homes) != 1 or homes[0] + WEIGHTS not in members:
        raise BadInput(f"A version's zip must hold one {MANIFEST}, with {WEIGHTS} beside it.")
    for name, limit in _FILES.items():
        if member := members.get(homes[0] + name):
            if member.file_size > limit:
                raise BadInput(f"{name}: the limit is {limit >> 20} MB.")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with packed.open(member) as source, (folder / name).open("wb") as target:
                shutil.copyfileobj(source, target)
