import re

import pytest

from tests.waiting import wait_until
from tests.web.site import PASSWORD, Page


def secret_on(answer):
    assert answer.headers["cache-control"] == "no-store"
    return re.search(r'id="secret">([^<]+)<', answer.text)[1]


def test_signing_in_leads_back_to_the_link_that_was_shared(empty_site):
    empty_site.add_user("ana", "viewer")
    http = empty_site.stranger()
    form = Page(http.get("/?q=veins&camera=mahli", follow_redirects=True))
    assert "/?q=veins&camera=mahli" in form.values("input", "value")
    fields = {"name": "ana", "password": PASSWORD, "to": "/?q=veins&camera=mahli"}
    answer = http.post("/sign-in", data=fields)
    assert answer.headers["location"] == "/?q=veins&camera=mahli"
    assert {"HttpOnly", "SameSite=lax"} <= set(answer.headers.get_list("set-cookie")[0].split("; "))


@pytest.mark.parametrize(
    "to", ["https://a.example/", "//a.example", "/\\a.example", "/\t/a.example"]
)
def test_signing_in_never_leads_to_another_site(empty_site, to):
    answer = empty_site.as_role("viewer").get("/sign-in", params={"to": to})
    assert answer.headers["location"] == "/"


def test_wrong_passwords_are_slowed_but_do_not_lock_out_a_known_browser(empty_site):
    empty_site.add_user("bo", "viewer")
    known, http = empty_site.signed_in("bo"), empty_site.stranger()
    known.post("/sign-out")
    tries = [http.post("/sign-in", data={"name": "bo", "password": "wrong"}) for _ in range(6)]
    assert [answer.status_code for answer in tries] == [401] * 5 + [429]
    assert not http.cookies
    assert known.post("/sign-in", data={"name": "bo", "password": PASSWORD}).status_code == 303


def test_signing_out_ends_the_session_even_for_a_copy_of_its_cookie(empty_site):
    empty_site.add_user("cy", "viewer")
    http, copy = empty_site.signed_in("cy"), empty_site.stranger()
    copy.cookies.update(dict(http.cookies))
    assert copy.get("/account").status_code == 200
    http.post("/sign-out")
    wait_until(lambda: copy.get("/account").status_code == 303)


def test_an_invitation_can_be_looked_at_but_signs_in_only_once(empty_site):
    invited = empty_site.as_role("admin").post("/users", data={"name": "di", "role": "expert"})
    link, http = secret_on(invited), empty_site.stranger()
    assert http.get(link).status_code == 200
    assert http.post(link, data={"password": "short"}).status_code == 400
    assert http.post(link, data={"password": PASSWORD}).status_code == 303
    assert "di expert" in Page(http.get("/account")).text
    assert empty_site.stranger().post(link).status_code == 401


def test_an_api_token_downloads_until_it_is_revoked(empty_site):
    empty_site.add_user("ed", "viewer")
    http, script = empty_site.signed_in("ed"), empty_site.stranger()
    made = http.post("/account/tokens", data={"label": "nightly", "days": 30})
    script.headers["Authorization"] = f"Bearer {secret_on(made)}"
    assert script.get("/captions/export").status_code == 200
    later = http.get("/account")
    assert secret_on(made) not in later.text
    token_id = re.search(r'name="token_id" value="([^"]+)"', later.text)[1]
    http.post("/account/tokens/revoke", data={"token_id": token_id})
    wait_until(lambda: script.get("/captions/export").status_code == 401)


def test_a_new_password_needs_the_old_one_and_keeps_the_user_signed_in(empty_site):
    empty_site.add_user("flo", "viewer")
    http, new = empty_site.signed_in("flo"), {"new_password": "a longer new one"}
    assert http.post("/account/password", data=new | {"old_password": "x"}).status_code == 400
    done = http.post("/account/password", data=new | {"old_password": PASSWORD})
    assert done.status_code == 303
    assert "Your password is changed" in http.get("/account").text
    assert "Your password is changed" not in http.get("/account").text


def test_an_admin_changes_a_role_and_disables_an_account(empty_site):
    empty_site.add_user("gus", "viewer")
    admin, gus = empty_site.as_role("admin"), empty_site.signed_in("gus")
    admin.post("/users/role", data={"name": "gus", "role": "annotator"})
    wait_until(lambda: gus.get("/upload").status_code == 200)
    admin.post("/users/disabled", data={"name": "gus"})
    wait_until(lambda: gus.get("/upload").status_code == 303)
