"""Keeps one Triton replica's model repository in step with the versions that are wanted."""

import logging
import shutil
import tempfile
from importlib.resources import files
from pathlib import Path

from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig

from scoti.captioning.settings import CaptioningSettings
from scoti.captioning.triton.demand import Demand, model_name
from scoti.errors import BadInput, NotFound, ScotiError
from scoti.models.version import STARTER, ModelVersion
from scoti.storage.model_store import ModelStore
from scoti.storage.store import Store

log = logging.getLogger(__name__)

# The live version, the one before it, and one on trial.
_KEPT_VERSIONS = 3


class Publisher:
    """Triton polls `folder`/repository, where each model appears and goes in one rename."""

    def __init__(
        self, store: Store, models: ModelStore, folder: Path, settings: CaptioningSettings
    ) -> None:
        self.repository = folder / "repository"
        self.repository.mkdir(parents=True, exist_ok=True)
        self._demand = Demand(store)
        self._models = models
        self._settings = settings
        self._config = _model_config(settings)
        self._published: dict[str, Path] = {}
        # The request that each version failed for. A later request has it tried again.
        self._failed: dict[str, int] = {}

    def synchronise(self) -> None:
        """Publishes the versions that were wanted last, or else the starter, and drops others."""
        if not self._published:
            self._demand.begin()
        wanted = self._demand.wanted()
        wanted.setdefault(ModelVersion.open(STARTER).name, 0)
        kept: dict[str, Path] = {}
        for name, time in wanted.items():
            if len(kept) == _KEPT_VERSIONS or (kept and not time):
                break
            if self._failed.get(name) != time and (model := self._publish(name, time)):
                kept[name] = self._published[name] = model
        self._published = kept
        for model in set(self.repository.iterdir()) - set(kept.values()):
            with self._scratch() as scratch:
                model.rename(Path(scratch) / model.name)
            log.info("Withdrew %s", model.name)

    def _publish(self, name: str, time: int) -> Path | None:
        if name in self._published:
            return self._published[name]
        try:
            version = self._models.open(name)
        except (BadInput, NotFound) as error:
            self._refuse(name, time, error)
            return None
        model = self.repository / model_name(version)
        try:
            if not model.exists():
                self._write(version, model)
        except ScotiError as error:
            self._refuse(name, time, error)
            return None
        return model

    def _write(self, version: ModelVersion, model: Path) -> None:
        from scoti.models.export import export_module

        # Triton moves the module to its device as it loads it, so the export needs no GPU.
        on_cpu = self._settings.device == "cpu"
        precision = self._settings.precision or (None if on_cpu else "fp16")
        with self._scratch() as scratch:
            draft = Path(scratch) / model.name
            export_module(version, draft / "1" / "model.pt", "cpu", precision)
            (draft / "config.pbtxt").write_text(self._config)
            shutil.move(draft, model)
        log.info("Published %s", model.name)

    def _refuse(self, name: str, time: int, error: ScotiError) -> None:
        log.warning("Version %s cannot be published: %s", name, error)
        self._demand.refuse(name, str(error))
        self._failed[name] = time
        self._models.forget_copy(name)

    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(dir=self.repository.parent)


def _model_config(settings: CaptioningSettings) -> str:
    shipped = files(__package__) / ("cpu.pbtxt" if settings.device == "cpu" else "gpu.pbtxt")
    source = settings.triton_config or shipped
    try:
        config = text_format.Parse(source.read_bytes(), ModelConfig())
    except text_format.ParseError as error:
        raise BadInput(f"{source}: {error} Start from a file in triton_models/.") from error
    for group in config.instance_group:
        group.count = settings.triton_instances or group.count
    return text_format.MessageToString(config)
