"""Puts the pages, static files and error pages together."""

import importlib
import pkgutil
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from scoti.client import Client
from scoti.settings import Settings
from scoti.web import pages
from scoti.web.error_pages import add_error_pages
from scoti.web.routes import Pages
from scoti.web.visit import Door, admitted_visit


def all_pages() -> list[Pages]:
    names = [module.name for module in pkgutil.iter_modules(pages.__path__)]
    return [importlib.import_module(f"{pages.__name__}.{name}").pages for name in names]


def build_app(settings: Settings, client: Client) -> FastAPI:
    # The dependency refuses any route that was not declared with a least role.
    app = FastAPI(openapi_url=None, dependencies=[Depends(admitted_visit)])
    app.state.door = Door(client, behind_tls=settings.tls_by_proxy)
    for group in all_pages():
        app.include_router(group.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    add_error_pages(app)
    return app
