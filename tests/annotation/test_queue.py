import threading
from concurrent.futures import ThreadPoolExecutor

from scoti.v1.annotation_pb2 import SkipReviewRequest
from tests.annotation.team import IMAGES, on_both_databases
from tests.waiting import wait_until


def ids(images):
    return [image.id for image in images]


def test_the_least_sure_images_come_first_and_each_to_one_person(team):
    order = ids(team.least_sure())
    ana, bo = team.person("ana"), team.person("bo")
    assert ids(ana.lease(2)) == order[:2]
    assert ids(bo.lease()) == order[2:3]
    assert bo.review(team.image(order[0])).lease_holder == "ana"
    # Asking for fewer gives the rest back, but nobody loses the image that they are looking at.
    assert ids(ana.lease()) == order[:1]
    assert ids(bo.lease(2)) == [order[2], order[1]]


def test_an_expired_lease_goes_to_somebody_else_and_its_vote_still_counts(start):
    team = start(lease_seconds=0.05)
    ana, bo = team.person("ana"), team.person("bo")
    [image] = ana.lease()
    wait_until(lambda: not ana.review(image).lease_holder)
    assert ids(bo.lease()) == [image.id]
    assert ana.vote(image, "frost").image.accepted.text == "frost"


@on_both_databases
def test_a_skipped_image_is_left_to_others(team):
    ana, bo = team.person("ana"), team.person("bo")
    [image] = ana.lease()
    ana.service.SkipReview(SkipReviewRequest(image_id=image.id))
    assert ids(ana.lease()) != [image.id]
    assert ids(bo.lease()) == [image.id]


@on_both_databases
def test_an_image_that_waits_for_a_vote_comes_first_but_not_to_those_who_voted(start):
    team = start(votes_to_accept=2)
    ana, bo, cy = map(team.person, ["ana", "bo", "cy"])
    order = team.least_sure()
    ana.vote(order[0], "frost")
    bo.vote(order[-1], "frost")
    assert ids(ana.lease(2)) == [order[-1].id, order[1].id]
    ana.vote(order[-1], "frost")
    assert ids(cy.lease(2)) == [order[0].id, order[2].id]


def test_a_tie_brings_an_accepted_image_back_for_a_third_person(team):
    image = team.least_sure()[-1]
    team.person("ana").vote(image, "frost")
    team.person("bo").vote(image, "ice")
    assert ids(team.person("cy").lease()) == [image.id]


def test_the_queue_can_serve_the_matches_of_a_search(start):
    team = start("scoring")
    matches = team.found("rock or sand")
    ana, bo = team.person("ana"), team.person("bo")
    assert ids(ana.lease(query="rock or sand")) == matches[:1]
    assert ids(bo.lease(query="rock or sand")) == matches[1:2]
    ana.vote(team.image(matches[0]), "rock and sand")
    assert ids(ana.lease(query="rock or sand"))[0] not in matches[:2]
    assert ana.lease(query="xyzzy") == []


@on_both_databases
def test_twenty_annotators_at_once_on_two_replicas_lose_no_vote_and_share_no_lease(start):
    replicas = [start(), start()]
    people = {f"user{n:02}": replicas[n % 2].person(f"user{n:02}") for n in range(20)}
    team, together = replicas[0], threading.Barrier(20, timeout=120)
    disputed = team.image("0.jpg")

    def work(name):
        together.wait()
        done = []
        while leased := people[name].lease():
            people[name].vote(leased[0], f"seen by {name}")
            done += ids(leased)
        together.wait()
        people[name].vote(disputed, "frost" if name < "user13" else "ice")
        return done

    with ThreadPoolExecutor(20) as pool:
        done = dict(zip(people, pool.map(work, people), strict=True))

    reviewers = {image_id: name for name, image_ids in done.items() for image_id in image_ids}
    assert sum(map(len, done.values())) == len(reviewers) == IMAGES
    for image_id, name in reviewers.items():
        expected = "frost" if image_id == disputed.id else f"seen by {name}"
        assert team.image(image_id).accepted.text == expected
    counts = {c.text: len(c.voters) for c in team.owner.review(disputed).captions if c.voters}
    assert counts == {"frost": 13, "ice": 7}
