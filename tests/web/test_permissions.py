"""Every route, as each role and as nobody, against one table."""

import re

import pytest
from fastapi.testclient import TestClient

from scoti.web.app import all_pages, build_app

ROLES = ["nobody", "viewer", "annotator", "expert", "admin"]

LEAST_ROLE = {
    "GET /healthz": "nobody",
    "GET /sign-in": "nobody",
    "POST /sign-in": "nobody",
    "GET /join/{secret}": "nobody",
    "POST /join/{secret}": "nobody",
    "GET /account": "viewer",
    "POST /account/password": "viewer",
    "POST /account/tokens": "viewer",
    "POST /account/tokens/revoke": "viewer",
    "GET /users": "admin",
    "POST /users": "admin",
    "POST /users/link": "admin",
    "POST /users/role": "admin",
    "POST /users/disabled": "admin",
    "GET /": "viewer",
    "GET /terms": "viewer",
    "GET /export": "viewer",
    "GET /saved": "viewer",
    "POST /saved": "viewer",
    "POST /saved/open": "viewer",
    "POST /saved/delete": "viewer",
    "GET /images/{reference}": "viewer",
    "GET /images/{image_id}/similar": "viewer",
    "GET /images/{image_id}/preview": "viewer",
    "GET /images/{image_id}/picture": "viewer",
    "GET /images/{image_id}/original": "viewer",
    "GET /images/{image_id}/attention": "viewer",
    "POST /images/{image_id}/remove": "admin",
    "GET /upload": "annotator",
    "POST /upload": "annotator",
    "GET /annotate": "annotator",
    "POST /images/{image_id}/vote": "annotator",
    "POST /images/{image_id}/withdraw": "annotator",
    "POST /images/{image_id}/skip": "annotator",
    "GET /captions": "viewer",
    "GET /captions/export": "viewer",
    "POST /captions": "expert",
    "GET /teach": "viewer",
    "GET /teach/term": "viewer",
    "GET /teach/examples": "annotator",
    "POST /teach/examples": "annotator",
    "POST /teach": "annotator",
    "POST /teach/forget": "expert",
    "GET /models": "viewer",
    "GET /models/{name}/download": "viewer",
    "POST /models/retrain": "expert",
    "POST /models/cancel": "expert",
    "POST /models/promote": "admin",
    "POST /models/rollback": "admin",
    "GET /downlink": "viewer",
    "POST /downlink/passes": "expert",
    "POST /downlink/passes/{number}/cut": "expert",
    "GET /downlink/arrived": "viewer",
    "GET /downlink/waiting": "viewer",
    "POST /downlink/request": "annotator",
    "GET /downlink/thumbnails/{key}": "viewer",
    "GET /downlink/tasks": "viewer",
    "POST /downlink/tasks": "annotator",
    "GET /downlink/tasks/{task_id}": "viewer",
    "POST /downlink/tasks/{task_id}": "annotator",
    "POST /downlink/tasks/{task_id}/cancel": "annotator",
    "GET /downlink/rover": "expert",
    "POST /downlink/rover/scenes": "expert",
    "POST /downlink/rover/archive": "expert",
    "POST /downlink/rover/upload": "expert",
    "POST /downlink/rover/model": "admin",
    "POST /downlink/rover/reset": "admin",
    # Last, since it ends the session that walks the table.
    "POST /sign-out": "nobody",
}


def call(http, route, **headers):
    method, path = re.sub(r"\{.*?\}", "1", route).split()
    return http.request(method, path, headers={"Accept": "application/json", **headers})


def refusal(answer):
    """A refusal comes as JSON. A form that was filled in wrongly comes back as its page."""
    refused = answer.status_code in (401, 403) and "json" in answer.headers["content-type"]
    return answer.status_code if refused else None


def test_the_table_lists_every_route():
    routes = [route for pages in all_pages() for route in pages.router.routes]
    declared = {f"{method} {route.path}" for route in routes for method in route.methods}
    assert declared == set(LEAST_ROLE)


@pytest.mark.parametrize("role", ROLES)
def test_each_role_gets_just_what_the_table_allows(empty_site, role):
    if role == "nobody":
        http, denial = empty_site.stranger(), 401
    else:
        empty_site.add_user(f"walking-{role}", role)
        http, denial = empty_site.signed_in(f"walking-{role}"), 403
    answers = {route: call(http, route) for route in LEAST_ROLE}
    assert {route: refusal(answer) for route, answer in answers.items()} == {
        route: denial if ROLES.index(role) < ROLES.index(least) else None
        for route, least in LEAST_ROLE.items()
    }
    assert [route for route, answer in answers.items() if answer.status_code >= 500] == []


@pytest.mark.parametrize(
    "headers",
    [
        {"X-CSRF-Token": ""},
        {"X-CSRF-Token": "0" * 64},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Origin": "http://["},
    ],
    ids=str,
)
def test_no_route_takes_a_post_from_another_page(empty_site, headers):
    posts = [route for route in LEAST_ROLE if route.startswith("POST")]
    admin = empty_site.as_role("admin")
    assert {route: refusal(call(admin, route, **headers)) for route in posts} == dict.fromkeys(
        posts, 403
    )


def test_a_route_that_states_no_role_is_refused(empty_site):
    app = build_app(empty_site.settings, empty_site.client)
    app.get("/forgotten")(lambda: "secret")
    answer = TestClient(app, base_url="http://localhost").get("/forgotten")
    assert answer.status_code == 403
    assert "secret" not in answer.text
