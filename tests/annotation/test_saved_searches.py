import pytest
from PIL import Image

from scoti.errors import BadInput, NotFound
from scoti.v1 import annotation_pb2 as pb
from tests.annotation.team import IMAGES, on_both_databases
from tests.waiting import wait_until


def news(person):
    saved = person.service.ListSavedSearches(pb.ListSavedSearchesRequest()).searches
    return {search.name: search.new_matches for search in saved}


@on_both_databases
def test_saved_searches_are_each_persons_own(start):
    team = start("scoring")
    ana, bo = team.person("ana", "viewer"), team.person("bo")
    ana.service.SaveSearch(pb.SaveSearchRequest(query="veins\nsand sol:1-9"))
    ana.service.SaveSearch(pb.SaveSearchRequest(name="mine", query="veins"))
    ana.service.SaveSearch(pb.SaveSearchRequest(name="mine", query="sand"))
    with pytest.raises(BadInput, match="not a sol"):
        ana.service.SaveSearch(pb.SaveSearchRequest(query="sand sol:soon"))
    with pytest.raises(NotFound):
        bo.service.OpenSavedSearch(pb.OpenSavedSearchRequest(name="mine"))
    bo.service.DeleteSavedSearch(pb.DeleteSavedSearchRequest(name="mine"))
    opened = ana.service.OpenSavedSearch(pb.OpenSavedSearchRequest(name="mine")).search
    assert (opened.query, news(bo)) == ("sand", {})
    ana.service.DeleteSavedSearch(pb.DeleteSavedSearchRequest(name="mine"))
    assert news(ana) == {"veins; sand sol:1-9": 0}


@pytest.mark.slow
def test_a_saved_search_counts_the_matches_added_since_the_last_look(start, pictures, tmp_path):
    team = start("scoring", "captioning")
    owner = team.owner
    owner.vote(team.image("0.jpg"), "frost")
    owner.service.SaveSearch(pb.SaveSearchRequest(query="frost"))
    for number in (0, 5):
        with Image.open(pictures / f"{number}.jpg") as picture:
            picture.rotate(180).save(tmp_path / f"new{number}.jpg")
    list(team.client.add(list(tmp_path.glob("new*"))))
    owner.vote(team.image("new0.jpg"), "frost")
    owner.vote(team.image("new5.jpg"), "sand with no frost")
    wait_until(lambda: news(owner) == {"frost": 1})
    opened = owner.service.OpenSavedSearch(pb.OpenSavedSearchRequest(name="frost")).search
    assert (opened.seen_number, news(owner)) == (IMAGES, {"frost": 0})
