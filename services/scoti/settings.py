"""Settings that every service shares. Each is read from the environment as SCOTI_<NAME>."""

from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from scoti.errors import BadInput


class ScotiSettings(BaseSettings):
    """The base of every group of settings, so that all are read in one way."""

    model_config = SettingsConfigDict(
        env_prefix="SCOTI_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            name = "_".join(["SCOTI", *map(str, first["loc"][:1])]).upper()
            raise BadInput(f"{name}: {first['msg']}.") from None


class Settings(ScotiSettings):
    data: Path = Field(default_factory=lambda: user_data_path("scoti"))
    database_url: SecretStr | None = None
    store_url: str | None = None
    glossary: Path | None = None

    # Where services are. `server` stands for each one that has no address of its own.
    server: str | None = None
    accounts_address: str | None = None
    annotation_address: str | None = None
    archive_address: str | None = None
    captioning_address: str | None = None
    downlink_address: str | None = None
    onboard_address: str | None = None
    retraining_address: str | None = None
    scoring_address: str | None = None
    token: SecretStr | None = None

    listen: str = "127.0.0.1:50051"
    web_listen: str = "127.0.0.1:8000"
    # A kubelet's probe sends no TLS, so health can have a plain port of its own.
    health_listen: str | None = None
    metrics_listen: str | None = None
    max_calls: int = Field(default=128, ge=8)

    tls_certificate: Path | None = None
    tls_key: Path | None = None
    tls_authority: Path | None = None
    # Says that a mesh or proxy encrypts traffic, so that plain connections may leave the machine.
    tls_by_proxy: bool = False

    @field_validator("data")
    @classmethod
    def _absolute(cls, data: Path) -> Path:
        return data.expanduser().absolute()

    def address_of(self, service: str) -> str | None:
        address: str | None = getattr(self, f"{service}_address")
        return address or self.server

    def data_folder(self) -> Path:
        """The data folder, made on first use so that only its owner can enter it."""
        self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.data

    def model_cache(self) -> Path:
        return self.data_folder() / "cache" / "models"
