import json

import pytest
from typer.testing import CliRunner

from scoti.cli.main import app
from scoti.errors import Forbidden, NotSignedIn
from scoti.v1.accounts_pb2 import RedeemLinkRequest, SignInRequest, VerifyTokenRequest


@pytest.fixture
def users(settings):
    def run(*arguments, **options):
        command = ["users", *arguments, "--data", str(settings.data)]
        return CliRunner().invoke(app, command, catch_exceptions=False, **options).stdout.strip()

    return run


def test_people_are_added_by_invitation_or_with_a_password(users, deploy):
    link = users("add", "ana", "--role", "Expert")
    users("add", "bo", "--password-stdin", input="correct horse\r\n")
    users("role", "bo", "viewer")
    assert [json.loads(line) for line in users("--json").splitlines()] == [
        {"name": "ana", "role": "expert", "state": "no password"},
        {"name": "bo", "role": "viewer", "state": "active"},
    ]
    accounts = deploy("accounts").client.accounts
    assert link.startswith("http://127.0.0.1:8000/join/")
    session = accounts.RedeemLink(RedeemLinkRequest(secret=link.rpartition("/")[2])).session
    assert session.account.name == "ana"
    assert accounts.SignIn(SignInRequest(name="bo", password="correct horse")).session.token


def test_a_token_has_its_accounts_role_on_a_server_until_it_is_revoked(users, deploy):
    running = deploy("accounts")
    users("add", "ana")
    token = users("token", "ana", "--label", "pipeline")
    with pytest.raises(Forbidden, match="ana has the role annotator"):
        users("list", "--server", running.address, env={"SCOTI_TOKEN": token})
    users("revoke", json.loads(users("tokens", "ana", "--json"))["id"])
    with pytest.raises(NotSignedIn):
        running.client.accounts.VerifyToken(VerifyTokenRequest(token=token))
