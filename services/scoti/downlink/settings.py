"""Settings for both ends of the link."""

from pathlib import Path

from pydantic import Field, SecretStr

from scoti.settings import ScotiSettings


class DownlinkSettings(ScotiSettings):
    # On the rover: the folder in which new images appear. By default, camera/ in its data folder.
    onboard_camera: Path | None = None
    # On the ground: the rover's token, if it is not this deployment's own.
    onboard_token: SecretStr | None = None
    # On the ground: a pass in which nothing comes down for this long is cut.
    link_silence_seconds: float = Field(default=120, gt=0)
    # On the ground: a pass whose process was killed keeps the next one out for this long.
    pass_takeover_seconds: float = Field(default=10, ge=1)
