"""For probes. The app keeps no state, so it is healthy whenever it answers."""

from fastapi import Response
from fastapi.responses import PlainTextResponse

from scoti.rpc.callers import Role
from scoti.web.routes import Pages
from scoti.web.shield import HEALTH_PATH

pages = Pages()


@pages.get(HEALTH_PATH, Role.NOBODY)
def health() -> Response:
    return PlainTextResponse("ok\n")
