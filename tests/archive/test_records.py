import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from scoti.archive import feed
from scoti.errors import BadInput, NotFound
from scoti.hosting import Mode
from scoti.models.version import MANIFEST, STARTER
from scoti.v1 import archive_pb2 as pb
from scoti.v1.image_pb2 import TermExample
from tests.archive.calls import accept, changes, get, status, store_another_version
from tests.waiting import wait_until


def listed(client, selection):
    request, ids = pb.ListImagesRequest(selection=selection, page_size=1), []
    while True:
        page = client.archive.ListImages(request)
        ids += [image.id for image in page.images]
        request.page_token = page.next_page_token
        if not request.page_token:
            return ids


def terms(client, image_id):
    return {named.term: named.probability for named in get(client, image_id).terms}


def teach(client, term, answers):
    examples = [TermExample(image_id=key, shows_term=shown) for key, shown in answers.items()]
    return client.archive.TeachTerm(pb.TeachTermRequest(term=term, examples=examples)).taught


def test_pages_hold_each_image_once(client, ids):
    accept(client, ids[1], "sand")
    assert listed(client, "SELECTION_UNSPECIFIED") == ids[::-1]
    assert listed(client, "SELECTION_ACCEPTED") == [ids[1]]
    assert sorted(listed(client, "SELECTION_TO_REVIEW")) == sorted([ids[0], ids[2]])
    assert listed(client, "SELECTION_SHUFFLED") == sorted(ids, reverse=True)
    for token in ("next", "9" * 30):
        with pytest.raises(BadInput, match="page token"):
            client.archive.ListImages(pb.ListImagesRequest(page_token=token))


def test_the_feed_tells_only_what_changed_since(client, ids, monkeypatch):
    monkeypatch.setattr(feed, "_PAGE_IMAGES", 2)
    pages = changes(client)
    assert [image.id for page in pages for image in page.images] == ids
    assert [(page.caught_up, len(page.models)) for page in pages] == [(False, 1), (True, 0)]

    accept(client, ids[0], "bedrock")
    client.archive.RemoveImages(pb.RemoveImagesRequest(ids=[ids[1]]))
    [page] = changes(client, pages[-1].sequence)
    assert [image.accepted.text for image in page.images] == ["bedrock"]
    assert page.removed_numbers == [pages[0].images[1].number]


def test_a_follower_misses_no_change_among_many_writers(client, ids):
    stream = client.archive.WatchChanges(pb.WatchChangesRequest(follow=True))
    seen = {}

    def follow():
        for page in stream:
            seen.update({image.id: image.accepted.text for image in page.images})
            if set(seen.values()) == {"19"}:
                stream.cancel()
                return

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    with ThreadPoolExecutor(8) as pool:
        writes = [
            pool.submit(accept, client, image_id, str(revision), revision=revision)
            for revision in range(20)
            for image_id in ids
        ]
    assert not any(write.exception() for write in writes)
    follower.join(60)
    assert seen == dict.fromkeys(ids, "19")
    assert status(client).accepted_captions == 3


def test_an_accepted_caption_settles_the_terms_that_it_speaks_of(client, ids):
    accept(client, ids[0], "meteorite and no veins", edited_from="sand with veins")
    believed = terms(client, ids[0])
    assert [believed[term] for term in ("meteorite", "veins", "sand")] == [1, 0, 0]
    accept(client, ids[0], "")
    assert status(client).accepted_captions == 0


def test_a_taught_term_holds_for_its_examples_until_it_is_forgotten(client, ids):
    with pytest.raises(BadInput, match="at least one image"):
        teach(client, "meteorite", {ids[1]: False})
    teach(client, "Meteorite", {ids[0]: True})
    taught = teach(client, "meteorites", {ids[1]: False})
    assert (taught.term, len(taught.examples)) == ("meteorite", 2)
    assert [terms(client, image_id)["meteorite"] for image_id in ids[:2]] == [1, 0]

    client.archive.ForgetTerm(pb.ForgetTermRequest(term="meteorite"))
    assert "meteorite" not in terms(client, ids[0])
    assert [term.weights for term in changes(client)[-1].taught_terms] == [b""]


def test_a_term_that_no_query_could_name_is_refused(client, ids):
    for term in ("not", "sol 5", "?!", "no dust", "rock or sand"):
        with pytest.raises(BadInput):
            teach(client, term, {ids[0]: True})


def test_a_term_can_have_several_words(client, ids):
    for term in ("iron meteorite", "alteration halos", "dust devil"):
        assert teach(client, term, {ids[0]: True}).term == term


def test_a_new_version_recaptions_everything_but_accepted_captions(deploy, any_stores, folder):
    client = deploy("archive", "captioning", settings=any_stores).client
    ids = [result.image_id for result in client.add([folder])]
    accept(client, ids[0], "a meteorite")
    max(folder.iterdir()).unlink()
    with pytest.raises(NotFound):
        client.archive.SetLiveModel(pb.SetLiveModelRequest(version="second"))

    store_another_version(any_stores, "second")
    client.archive.SetLiveModel(pb.SetLiveModelRequest(version="second"))
    wait_until(lambda: status(client).images_by_version == {"second": 3})
    assert get(client, ids[0]).image.accepted.text == "a meteorite"


def test_in_a_new_space_a_taught_term_ends_up_fitted_to_all_of_its_answers(
    deploy, settings, scenes
):
    client = deploy("archive", "captioning").client
    ids = [result.image_id for result in client.add([path for path, _ in scenes])]
    # The example is in the first group to be recaptioned, and the counterexample in the last.
    before = teach(client, "meteorite", {ids[0]: True, ids[-1]: False})
    store_another_version(settings, "second", new_space=True)
    client.archive.SetLiveModel(pb.SetLiveModelRequest(version="second"))

    def fitted_as_before():
        [after] = client.archive.ListTaughtTerms(pb.ListTaughtTermsRequest()).terms
        old, new = (np.frombuffer(term.weights, "<f4") for term in (before, after))
        return np.linalg.norm(new[::-1] - old) < 0.02 * np.linalg.norm(old)

    wait_until(fitted_as_before, seconds=60)


def test_a_release_with_another_starter_leaves_an_archive_on_its_own(
    deploy, settings, folder, tmp_path, monkeypatch
):
    first, *others = sorted(folder.iterdir())
    client = deploy("archive", "captioning", mode=Mode.COMMAND).client
    list(client.add([first]))
    [its_own] = status(client).images_by_version
    newer = shutil.copytree(STARTER, tmp_path / "newer")
    (newer / MANIFEST).write_text((STARTER / MANIFEST).read_text().replace(its_own, "newer"))
    monkeypatch.setattr("scoti.storage.model_store.STARTER", newer)
    monkeypatch.setattr("scoti.archive.edits._starter_name", lambda: "newer")

    upgraded = deploy("archive", "captioning", mode=Mode.COMMAND).client
    list(upgraded.add(others))
    assert status(upgraded).images_by_version == {its_own: 3}
