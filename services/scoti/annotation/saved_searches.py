"""Searches that a person keeps, and what has arrived for each since they last looked."""

import time
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select

from scoti.annotation.tables import saved_searches as saved
from scoti.client import Client
from scoti.errors import BadInput, Conflict, NotFound
from scoti.storage.database import Database
from scoti.terms.text import clean_query, clean_text
from scoti.v1.scoring_pb2 import ImageFilter, SearchRequest

MAX_SEARCHES = 100
MAX_NAME_CHARACTERS = 200
MAX_COUNTED = 100


class SavedSearch(NamedTuple):
    name: str
    query: str
    seen_number: int
    seen_time: float


_COLUMNS = [saved.c[field] for field in SavedSearch._fields]


class SavedSearches:
    def __init__(self, database: Database, peers: Client) -> None:
        self._database = database
        self._peers = peers

    def save(self, owner: str, name: str, query: str) -> SavedSearch:
        if not (query := clean_query(query)):
            raise BadInput("The search has no query. Type one before saving it.")
        name = _name(name) or query[:MAX_NAME_CHARACTERS].strip()
        search = SavedSearch(name, query, self._newest_number(query), time.time())
        others = select(func.count()).where(saved.c.owner == owner, saved.c.name != name)
        with self._database.write() as connection:
            if connection.execute(others).scalar_one() >= MAX_SEARCHES:
                raise Conflict(f"You have {MAX_SEARCHES} saved searches. Delete one first.")
            connection.execute(
                self._database.insert(saved)
                .values(owner=owner, **search._asdict())
                .on_conflict_do_update(index_elements=["owner", "name"], set_=search._asdict())
            )
        return search

    def with_news(self, owner: str) -> list[tuple[SavedSearch, int]]:
        query = select(*_COLUMNS).where(saved.c.owner == owner).order_by(saved.c.name)
        with self._database.read() as connection:
            searches = [SavedSearch(*row) for row in connection.execute(query)]
        return [(search, self._new_matches(search)) for search in searches]

    def open(self, owner: str, name: str) -> SavedSearch:
        looked = {"seen_number": self._newest_number(""), "seen_time": time.time()}
        with self._database.write() as connection:
            row = connection.execute(select(*_COLUMNS).where(_named(owner, name))).first()
            if row is None:
                raise NotFound(f'You have no saved search named "{_name(name)}".')
            connection.execute(saved.update().where(_named(owner, name)).values(looked))
        return SavedSearch(*row)

    def delete(self, owner: str, name: str) -> None:
        with self._database.write() as connection:
            connection.execute(saved.delete().where(_named(owner, name)))

    def _newest_number(self, query: str) -> int:
        """Fails on a query that cannot be searched for."""
        return self._peers.scoring.Search(SearchRequest(query=query, page_size=1)).newest_number

    def _new_matches(self, search: SavedSearch) -> int:
        newer = ImageFilter(above_number=search.seen_number)
        request = SearchRequest(query=search.query, filter=newer, page_size=MAX_COUNTED)
        matches = self._peers.scoring.Search(request).matches
        return min(MAX_COUNTED, sum(1 + len(match.repeats) for match in matches))


def _name(name: str) -> str:
    return clean_text(name, "The search's name", MAX_NAME_CHARACTERS)


def _named(owner: str, name: str) -> ColumnElement[bool]:
    return (saved.c.owner == owner) & (saved.c.name == _name(name))
