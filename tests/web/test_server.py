import http.client
import ssl
import subprocess
from urllib.parse import urlsplit

import httpx
import pytest

from scoti.client import Client
from scoti.errors import BadInput, Unavailable
from scoti.hosting import host_services
from scoti.web.server import serve_web
from tests.web.site import PASSWORD, Page


def serve(site, **changes):
    return serve_web(site.settings.model_copy(update=changes), site.client)


def sign_in(url, headers=None, **options):
    form = {"name": "the-viewer", "password": PASSWORD}
    return httpx.post(f"{url}/sign-in", data=form, headers=headers, trust_env=False, **options)


def test_listening_beyond_this_machine_needs_tls(empty_site):
    with pytest.raises(BadInput, match="needs TLS"), serve(empty_site, web_listen="0.0.0.0:0"):
        pass


def test_a_port_in_use_is_named_with_the_way_out(empty_site):
    taken = urlsplit(empty_site.url).netloc
    with pytest.raises(Unavailable, match="SCOTI_WEB_LISTEN"), serve(empty_site, web_listen=taken):
        pass


def test_with_a_certificate_it_serves_https_and_a_secure_cookie(empty_site, tmp_path):
    empty_site.as_role("viewer")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    with serve(empty_site, tls_certificate=certificate, tls_key=key) as url:
        answer = sign_in(url, verify=ssl.create_default_context(cafile=certificate))
    assert url.startswith("https://")
    assert "Secure" in answer.headers["set-cookie"]
    with (
        pytest.raises(BadInput, match="PEM"),
        serve(empty_site, tls_certificate=key, tls_key=certificate),
    ):
        pass


def test_only_listed_host_names_are_answered_but_any_may_probe_health(empty_site, monkeypatch):
    empty_site.as_role("viewer")
    monkeypatch.setenv("SCOTI_WEB_HOSTS", "one.example, Two.example")
    with serve(empty_site, tls_by_proxy=True) as url:
        listed = sign_in(url, {"Host": "two.example"})
        other = sign_in(url, {"Host": "three.example"})
        probe = httpx.get(f"{url}/healthz", headers={"Host": "three.example"}, trust_env=False)
    assert (listed.status_code, other.status_code, probe.status_code) == (303, 400, 200)
    assert "Secure" in listed.headers["set-cookie"]
    assert "SCOTI_WEB_HOSTS" in other.text


def test_a_session_and_its_forms_work_on_another_replica(empty_site):
    viewer = empty_site.as_role("viewer")
    with serve(empty_site) as url:
        # Replicas stand behind one name.
        host = {"Host": urlsplit(empty_site.url).netloc}
        answer = viewer.post(f"{url}/account/tokens", data={"label": "replica"}, headers=host)
    assert "Your new token" in answer.text


@pytest.mark.parametrize("path", ["/", "/missing", "/static/page.js"])
def test_every_answer_allows_only_the_apps_own_scripts(empty_site, path):
    headers = empty_site.as_role("viewer").get(path).headers
    assert (
        "default-src 'none'; script-src 'self'; style-src 'self'"
        in (headers["content-security-policy"])
    )
    assert headers["x-content-type-options"] == "nosniff"


def test_a_mistyped_address_does_not_look_like_a_sign_out(empty_site):
    page = Page(empty_site.as_role("viewer").get("/missing"))
    assert (page.status, "/saved" in page.values("a", "href")) == (404, True)
    assert "/saved" not in Page(empty_site.stranger().get("/missing")).values("a", "href")


def test_an_oversized_body_is_refused_before_it_is_sent(empty_site):
    connection = http.client.HTTPConnection(urlsplit(empty_site.url).netloc, timeout=60)
    connection.request("POST", "/sign-in", headers={"Content-Length": str(2**30)})
    answer = connection.getresponse()
    assert (answer.status, b"the limit here is 1 MB" in answer.read()) == (400, True)
    connection.close()


def test_a_body_of_unstated_length_is_refused(empty_site):
    answer = empty_site.stranger().post("/sign-in", content=iter([b"name=a"]))
    assert (answer.status_code, "Content-Length" in answer.text) == (400, True)


def test_a_fault_gives_a_page_with_the_id_that_the_log_has(empty_site, monkeypatch, caplog):
    monkeypatch.setattr("scoti.lessons.taught_terms", lambda _: {}["internal detail"])
    answer = empty_site.as_role("viewer").get("/teach", headers={"Connection": "close"})
    assert answer.status_code == 500
    assert "internal detail" not in answer.text
    assert answer.headers["x-request-id"] in answer.text
    assert answer.headers["x-request-id"] in caplog.text


def test_a_service_that_is_down_gives_a_page_that_says_so(settings):
    with host_services(["accounts"], settings) as stopped:
        pass
    with Client(stopped.address, settings=settings) as client, serve_web(settings, client) as url:
        page = Page(sign_in(url, timeout=60))
    assert page.status == 503
    assert "does not answer" in page.text
