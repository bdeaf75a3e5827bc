"""A search as its link holds it, so that every results page can be shared."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import Depends
from pydantic import BaseModel

from scoti.client import Client
from scoti.searching import RANKERS
from scoti.v1 import archive_pb2
from scoti.v1 import scoring_pb2 as pb
from scoti.v1.image_pb2 import Image
from scoti.web.forms import MaybeWhole, Serial
from scoti.web.rendering import link

_LOOKS_LIKE_A_NAME = re.compile(r"(?=.*[\d.])[^\s:]{6,255}")


class SearchForm(BaseModel):
    q: str = ""
    mission: str = ""
    camera: str = ""
    first_sol: MaybeWhole = None
    last_sol: MaybeWhole = None
    ranker: Literal["terms", "bleu", "bleu-smoothed"] = "terms"
    all: bool = False
    # From a saved search: images with a higher number came after the last look.
    seen: Serial | None = None
    only_new: bool = False

    @property
    def filtered(self) -> bool:
        return self.whole_query != self.q.strip() or self.only_new

    @property
    def whole_query(self) -> str:
        """The query with the filters written into it, for those who take one text."""
        names = {"mission": self.mission, "camera": self.camera}
        filters = [f"{field}:{_quoted(name)}" for field, name in names.items() if name]
        if sols := self._sols():
            filters.append(f"sol:{sols}")
        return " ".join([self.q.strip(), *filters]).strip()

    def _sols(self) -> str:
        if self.last_sol is None:
            return "" if self.first_sol is None else f"{self.first_sol}.."
        return f"{self.first_sol or 0}-{self.last_sol}"

    def link(self, path: str = "/", **changes: object) -> str:
        return link(path, **self.model_dump(exclude_defaults=True) | changes)

    def request(self, page_size: int, page_token: str = "") -> pb.SearchRequest:
        return pb.SearchRequest(
            query=self.whole_query,
            ranker=RANKERS[self.ranker],
            filter=pb.ImageFilter(above_number=(self.seen or 0) if self.only_new else 0),
            all=self.all,
            page_size=page_size,
            page_token=page_token,
        )


def images_named(client: Client, text: str) -> Sequence[Image]:
    """People paste file names and product ids into a search box too."""
    if not _LOOKS_LIKE_A_NAME.fullmatch(name := text.strip()):
        return []
    resolved = client.archive.ResolveImages(archive_pb2.ResolveImagesRequest(references=[name]))
    request = archive_pb2.BatchGetImagesRequest(ids=resolved.matches[0].ids[:48])
    return client.archive.BatchGetImages(request).images


def _quoted(name: str) -> str:
    return name.lower() if name.isalnum() else f'"{name.lower()}"'


Search = Annotated[SearchForm, Depends()]
