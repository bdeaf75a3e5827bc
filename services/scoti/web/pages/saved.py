"""Saved searches, and what is new in them since the last look."""

from fastapi import Response

from scoti.rpc.callers import Role
from scoti.v1 import annotation_pb2 as pb
from scoti.web.forms import Flag, Text
from scoti.web.routes import Pages
from scoti.web.search_form import SearchForm
from scoti.web.visit import Visit

pages = Pages()


@pages.get("/saved", Role.VIEWER)
def saved(visit: Visit) -> Response:
    searches = visit.client.annotation.ListSavedSearches(pb.ListSavedSearchesRequest()).searches
    return visit.page("saved.html", searches=searches)


@pages.post("/saved", Role.VIEWER)
def save(visit: Visit, query: Text = "", name: Text = "") -> Response:
    kept = visit.client.annotation.SaveSearch(pb.SaveSearchRequest(name=name, query=query)).search
    return visit.redirect("/saved", f"Saved “{kept.name}”. Its new matches are counted here.")


@pages.post("/saved/open", Role.VIEWER)
def open_saved(visit: Visit, name: Text = "", only_new: Flag = False) -> Response:
    kept = visit.client.annotation.OpenSavedSearch(pb.OpenSavedSearchRequest(name=name)).search
    return visit.redirect(SearchForm(q=kept.query, seen=kept.seen_number, only_new=only_new).link())


@pages.post("/saved/delete", Role.VIEWER)
def delete_saved(visit: Visit, name: Text = "") -> Response:
    visit.client.annotation.DeleteSavedSearch(pb.DeleteSavedSearchRequest(name=name))
    return visit.redirect("/saved", f"Deleted “{name}”.")
