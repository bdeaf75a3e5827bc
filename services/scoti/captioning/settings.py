"""Where the model runs, and how much work may wait for it."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from scoti.settings import ScotiSettings


class CaptioningSettings(ScotiSettings):
    # With no address, the model runs in this process.
    triton_address: str | None = None
    # Takes the place of the config.pbtxt that is published with each version.
    triton_config: Path | None = None
    triton_instances: int | None = Field(default=None, ge=1)

    device: str = "cpu"
    # By default, the fastest that the device computes in.
    precision: Literal["fp32", "bf16", "fp16"] | None = None

    # Batches in flight. By default, one for each core, or enough to keep Triton's batches full.
    captioning_workers: int | None = Field(default=None, ge=1)
    # Views that may wait. A camera frame is one view, and a mosaic one for each tile.
    captioning_queue: int = Field(default=1024, ge=1)
