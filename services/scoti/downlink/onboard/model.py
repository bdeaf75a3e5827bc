"""The model that the rover captions with. It comes from the package or over the link."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path

from scoti.captioning.captioner import Captioner
from scoti.captioning.messages import output_message
from scoti.downlink.onboard.queue import Queue
from scoti.downlink.sighting import Describe
from scoti.errors import BadInput, Conflict, NotFound
from scoti.images.products import Product
from scoti.models.encoders import FOLDER_VARIABLE, WEIGHTS_FILE
from scoti.models.version import ENCODER_FOLDER, MANIFEST, STARTER, WEIGHTS, ModelVersion

_PLACES = {MANIFEST: MANIFEST, WEIGHTS: WEIGHTS, WEIGHTS_FILE: f"{ENCODER_FOLDER}/{WEIGHTS_FILE}"}


class RoverModel:
    """Every version lies in `folder` with a copy of its encoder, so none needs a network."""

    def __init__(self, folder: Path, queue: Queue, captioner: Captioner) -> None:
        self._folder = folder
        self._queue = queue
        self._captioner = captioner
        self._installing = threading.Lock()
        folder.mkdir(exist_ok=True)

    def start(self) -> None:
        """A new rover takes the starter if it has that encoder, or else waits for the ground."""
        starter = ModelVersion.open(STARTER)
        if not self._queue.state().version and self._encoder_for(starter):
            self.install([Product(STARTER / MANIFEST), Product(STARTER / WEIGHTS)], starter.digest)

    def current(self) -> tuple[str, Describe]:
        """The version's name, and the function that runs it."""
        if not (name := self._queue.state().version):
            raise Conflict("The rover has no model yet. The ground sends one at first contact.")
        version = ModelVersion.open(self._folder / name)
        return name, lambda views: map(output_message, self._captioner.describe(version, views))

    def install(self, files: Iterable[Product], digest: str) -> None:
        """The old version stays in use unless the new one is whole and runs."""
        with self._installing, tempfile.TemporaryDirectory(dir=self._folder, prefix=".") as scratch:
            draft = Path(scratch, "version")
            (draft / ENCODER_FOLDER).mkdir(parents=True)
            for file in files:
                if file.data.name not in _PLACES:
                    raise BadInput(f"{file.data.name}: a version has only {', '.join(_PLACES)}.")
                shutil.copyfile(file.data, draft / _PLACES[file.data.name])
            version = self._checked(draft, digest)
            home = self._folder / version.name
            if not home.exists():
                self._add_encoder(version)
                draft.rename(home)
            elif ModelVersion.open(home).digest != digest:
                raise Conflict(f"The rover has another version named {version.name}. Rename it.")
            self._queue.use_version(version)

    def _checked(self, draft: Path, digest: str) -> ModelVersion:
        if not ((draft / MANIFEST).exists() and (draft / WEIGHTS).exists()):
            raise BadInput(f"A version needs both {MANIFEST} and {WEIGHTS}. Send it again.")
        version = ModelVersion.open(draft)
        if version.digest != digest:
            raise BadInput(f"{version.name}: its files do not have its digest. Send it again.")
        return version

    def _add_encoder(self, version: ModelVersion) -> None:
        encoder = version.folder / _PLACES[WEIGHTS_FILE]
        if not encoder.exists():
            if not (on_board := self._encoder_for(version)):
                raise NotFound(f"The rover lacks the encoder of {version.name}. Send that too.")
            try:
                encoder.hardlink_to(on_board.resolve())
            except OSError:
                shutil.copyfile(on_board, encoder)
        # The package's own version is known to run, and a rover starts sooner without torch.
        if version.digest != ModelVersion.open(STARTER).digest:
            self._captioner.prepare(version)
        version.encoder_weights()

    def _encoder_for(self, version: ModelVersion) -> Path | None:
        def shares_it(folder: Path) -> bool:
            its = ModelVersion.open(folder).manifest.encoder_sha256
            return its == version.manifest.encoder_sha256

        for manifest in self._folder.glob(f"[!.]*/{MANIFEST}"):
            if shares_it(manifest.parent):
                return manifest.parent / _PLACES[WEIGHTS_FILE]
        if not shares_it(STARTER):
            return None
        if folder := os.environ.get(FOLDER_VARIABLE):
            return Path(folder, WEIGHTS_FILE)
        from huggingface_hub import try_to_load_from_cache

        encoder = version.encoder
        cached = try_to_load_from_cache(encoder.repository, WEIGHTS_FILE, revision=encoder.revision)
        return Path(cached) if isinstance(cached, str) else None
