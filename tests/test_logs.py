"""What a pod writes to its log."""

import json
import os
import sys

import httpx
import pytest

from scoti import Client
from scoti.errors import NotSignedIn
from scoti.v1 import accounts_pb2 as pb
from tests.stack.programs import Process, free_port

TOKEN, PASSWORD, GUESS = "the-services-own-token", "the first admin's password", "a-wrong-secret"


@pytest.mark.slow
def test_the_log_is_json_with_request_ids_and_holds_no_secret(settings, tmp_path):
    address, site, log = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}", tmp_path / "log"
    environment = os.environ | {
        "SCOTI_DATA": str(settings.data),
        "SCOTI_ACCOUNTS_ADDRESS": address,
        "SCOTI_TOKEN": TOKEN,
        "SCOTI_ADMIN_PASSWORD": PASSWORD,
    }
    serve = [sys.executable, "-m", "scoti", "serve"]
    with (
        Process([*serve, "accounts", "--listen", address], log, env=environment) as accounts,
        Process([*serve, "web", "--listen", site], log, env=environment) as web,
        Client(address, TOKEN) as client,
    ):
        web.wait_until(lambda: log.read_text().count('"serving"') == 2, "both serve")
        session = client.accounts.SignIn(pb.SignInRequest(name="admin", password=PASSWORD)).session
        admin = client.acting_as(session.token).accounts
        api_token = admin.CreateToken(pb.CreateTokenRequest()).secret
        link = admin.CreateLink(pb.CreateLinkRequest(name="admin")).link.path
        assert httpx.get(f"http://{site}{link}", trust_env=False).is_success
        with pytest.raises(NotSignedIn):
            client.accounts.SignIn(pb.SignInRequest(name="admin", password=GUESS))
        with pytest.raises(NotSignedIn):
            client.acting_as(GUESS).accounts.GetAccount(pb.GetAccountRequest())
        assert (web.stop(), accounts.stop()) == (0, 0)

    lines = [json.loads(line) for line in log.read_text().splitlines()]
    [made] = [line for line in lines if line["event"].endswith("/CreateToken")]
    assert (made["caller"], made["code"], len(made["request_id"])) == ("admin", "OK", 16)
    for secret in (TOKEN, PASSWORD, GUESS, session.token, api_token, link[-20:]):
        assert secret not in log.read_text()
