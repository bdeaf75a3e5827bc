"""A served web app with real services behind it, and people to use it."""

import io
import re
from contextlib import contextmanager
from html.parser import HTMLParser

import httpx

from scoti.demo.scenes import draw_scene
from scoti.hosting import Mode, host_services
from scoti.rpc.callers import Role
from scoti.settings import Settings
from scoti.v1.accounts_pb2 import CreateAccountRequest
from scoti.v1.archive_pb2 import GetArchiveStatusRequest, GetImageRequest
from scoti.v1.scoring_pb2 import DescribeIndexRequest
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
        # The site is plain HTTP, so loading the certificate authorities would only take time.
        return httpx.Client(base_url=self.url, timeout=120, trust_env=False, verify=False)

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

    def upload(self, files):
        """Uploads {name: bytes} as the annotator, and gives the page once search has them."""
        parts = [("files", (name, data)) for name, data in files.items()]
        answer = self.as_role("annotator").post("/upload", files=parts)
        self.settle()
        return Page(answer)

    def settle(self):
        """Waits until search has every change so far."""
        sequence = self.client.archive.GetArchiveStatus(GetArchiveStatusRequest()).sequence
        self.client.scoring.DescribeIndex(DescribeIndexRequest(min_sequence=sequence))

    def image(self, name):
        return self.client.archive.GetImage(GetImageRequest(reference=name)).image


class Page(HTMLParser):
    """An answer as a browser would read it: its elements, and its text."""

    def __init__(self, answer):
        super().__init__()
        self.status = answer.status_code
        self.elements, self._pieces = [], []
        self.feed(answer.text)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_endtag(self, tag):
        if tag == "li":
            self._pieces.append(" ")

    def handle_data(self, data):
        self._pieces.append(data)

    def values(self, tag, attribute):
        return [
            given[attribute] for name, given in self.elements if name == tag and attribute in given
        ]

    @property
    def tiles(self):
        """The names of the images in the page's grids, in order."""
        return [given["title"] for _, given in self.elements if given.get("class") == "frame"]


def jpeg(image, quality=92):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return file.getvalue()


def twins(sol):
    """Two near-identical frames as {name: bytes}. Their sol sets them apart from all others."""
    scene = draw_scene("pebbles", 200 + sol).image
    names = [f"{sol:04}ML004196092040354{at}E01_DRCL.jpg" for at in (1, 2)]
    return dict(zip(names, [jpeg(scene, 98), jpeg(scene, 99)], strict=True))


def scene_jpeg(kind, seed):
    return jpeg(draw_scene(kind, seed).image)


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


def detached_product(stem, seed, sol):
    """A PDS3 label, and a data file that cannot be read without it, as {name: bytes}."""
    label = f"""PDS_VERSION_ID = PDS3
RECORD_TYPE = FIXED_LENGTH
RECORD_BYTES = 512
FILE_RECORDS = 384
^IMAGE = "{stem}.IMG"
PLANET_DAY_NUMBER = {sol}
OBJECT = IMAGE
  LINES = 384
  LINE_SAMPLES = 512
  SAMPLE_TYPE = UNSIGNED_INTEGER
  SAMPLE_BITS = 8
END_OBJECT = IMAGE
END
"""
    pixels = draw_scene("float-rocks", seed).image.convert("L").tobytes()
    return {f"{stem}.LBL": label.replace("\n", "\r\n").encode(), f"{stem}.IMG": pixels}
