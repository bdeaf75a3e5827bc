"""A served web app with real services behind it, and people to use it."""

import re
from contextlib import contextmanager

import httpx

from scoti.hosting import Mode, host_services
from scoti.rpc.callers import Role
from scoti.settings import Settings
from scoti.v1.accounts_pb2 import CreateAccountRequest
from scoti.web.server import serve_web

PASSWORD = "correct horse battery"


class Site:
    def __init__(self, url, client, settings):
        self.url = url
        # Calls the services as the data folder's owner.
        self.client = client
        self.settings = settings
        self.visitors = {}

    def add_user(self, name, role):
        request = CreateAccountRequest(name=name, role=Role[role.upper()], password=PASSWORD)
        self.client.accounts.CreateAccount(request)

    def stranger(self):
        return httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def signed_in(self, name):
        """A new session, which sends its CSRF token with each request."""
        http = self.stranger()
        assert http.post("/sign-in", data={"name": name, "password": PASSWORD}).status_code == 303
        page = http.get("/account").text
        http.headers["X-CSRF-Token"] = re.search(r'csrf-token" content="(\w+)"', page)[1]
        return http

    def as_role(self, role):
        """The session of a user with that role, or of nobody."""
        if role == "nobody":
            return self.stranger()
        if role not in self.visitors:
            self.add_user(f"the-{role}", role)
            self.visitors[role] = self.signed_in(f"the-{role}")
        return self.visitors[role]


@contextmanager
def serve_site(data, services, **given):
    settings = Settings(data=data, listen="127.0.0.1:0", web_listen="127.0.0.1:0", **given)
    with (
        host_services(list(dict.fromkeys(["accounts", *services])), settings, Mode.UP) as running,
        serve_web(settings, running.client) as url,
    ):
        site = Site(url, running.client, settings)
        yield site
        for http in site.visitors.values():
            http.close()
