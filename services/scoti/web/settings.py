"""The web app's own settings."""

from scoti.settings import ScotiSettings


class WebSettings(ScotiSettings):
    # The names that people type to reach the app, with commas between them.
    web_hosts: str = ""

    def host_names(self) -> list[str]:
        return [name.strip().lower() for name in self.web_hosts.split(",") if name.strip()]
