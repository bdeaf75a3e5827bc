"""The web app's pages on a large archive. One that scanned the archive would take seconds."""

import html
import re
from collections.abc import Iterator
from functools import partial

import httpx

from loadtests.benchmarks.archives import large_archive
from loadtests.benchmarks.bench import Bench, Result, best_seconds
from scoti.hosting import GROUND_SERVICES, Mode, host_services
from scoti.rpc.callers import owner_token
from scoti.web.server import serve_web

_DEEP_PAGE = 100
_IMAGE = f"{1000:032x}"


def run(bench: Bench) -> Iterator[Result]:
    settings = large_archive(bench).model_copy(update={"web_listen": "127.0.0.1:0"})
    headers = {"authorization": f"Bearer {owner_token(settings.data)}"}
    with (
        host_services(GROUND_SERVICES, settings, Mode.UP) as running,
        serve_web(settings, running.client) as url,
        httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120) as browser,
    ):

        def get(path: str) -> str:
            return browser.get(path, follow_redirects=True).raise_for_status().text

        deep = first = "/?q=bedrock+with+veins"
        for _ in range(_DEEP_PAGE - 1):
            [link] = set(re.findall(r'href="([^"]*page=[^"]*)"', get(deep)))
            deep = html.unescape(link)
        pages = {
            "a search, with its filters' counts": first,
            f"its page {_DEEP_PAGE}": deep,
            "an image": f"/images/{_IMAGE}",
            "the review queue": "/annotate",
            "models": "/models",
        }
        for name, path in pages.items():
            milliseconds = 1000 * best_seconds(partial(get, path), 5)
            yield Result(f"web page at {bench.size:,} images: {name}", milliseconds, "ms")
