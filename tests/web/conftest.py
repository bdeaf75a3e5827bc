import shutil
from contextlib import ExitStack

import pytest
from argon2 import PasswordHasher, profiles

from scoti.hosting import GROUND_SERVICES
from tests.web.site import PASSWORD, serve_site


@pytest.fixture(autouse=True)
def _cheap_password_hashes(monkeypatch):
    """These tests sign in dozens of times. Those of the accounts pay the real cost."""
    cheap = PasswordHasher.from_parameters(profiles.CHEAPEST)
    monkeypatch.setattr("scoti.accounts.passwords._HASHER", cheap)


@pytest.fixture(scope="session")
def site(tmp_path_factory, scenes):
    """Every service and the drawn scenes, shared by tests. Take away only what you added."""
    with serve_site(tmp_path_factory.mktemp("site"), GROUND_SERVICES) as site:
        assert len(list(site.client.add([path for path, _ in scenes]))) == len(scenes)
        site.settle()
        yield site


@pytest.fixture(scope="session")
def empty_site(tmp_path_factory):
    """A site with no image and no model, on which no request can start long work."""
    services = [name for name in GROUND_SERVICES if name != "captioning"]
    with serve_site(tmp_path_factory.mktemp("empty-site"), services) as site:
        yield site


@pytest.fixture
def open_site(tmp_path):
    """A site of the test's own: `open_site("archive", "retraining")`. It always has accounts."""
    with ExitStack() as stack:
        yield lambda *services, **settings: stack.enter_context(
            serve_site(tmp_path / "site", services, **settings)
        )


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        # Without a Chromium on the path, this is the one that `playwright install` fetches.
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def browse(chromium):
    """Signs a user in, in a window of their own. A script error or CSP report fails the test."""
    faults = []

    def note_policy_report(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def sign_in(site, name, **options):
        context = stack.enter_context(chromium.new_context(base_url=site.url, **options))
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", note_policy_report)
        page.goto("/sign-in?to=/account")
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url("/account")
        return page

    with ExitStack() as stack:
        yield sign_in
    assert faults == []
