import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from scoti.accounts.tables import accounts, credentials, password_attempts
from scoti.errors import (
    BadInput,
    Conflict,
    Forbidden,
    NotFound,
    NotSignedIn,
    Overloaded,
    ScotiError,
)
from scoti.storage.database import open_database
from scoti.v1 import accounts_pb2 as pb
from scoti.v1.access_pb2 import ROLE_ADMIN, ROLE_EXPERT

PASSWORD = "correct horse"
DAY = 86_400


@pytest.fixture
def owner(deploy):
    return deploy("accounts").client


@pytest.fixture
def let_pass(monkeypatch):
    now = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: now() + seconds)


def add(owner, name, role="ROLE_ANNOTATOR", password=""):
    request = pb.CreateAccountRequest(name=name, role=role, password=password)
    return owner.accounts.CreateAccount(request)


def sign_in(owner, name, password):
    request = pb.SignInRequest(name=name, password=password)
    return owner.acting_as("").accounts.SignIn(request).session.token


def redeem(owner, link, password=""):
    request = pb.RedeemLinkRequest(secret=link.secret, new_password=password)
    return owner.acting_as("").accounts.RedeemLink(request).session.token


def new_token(client, account="", **fields):
    return client.accounts.CreateToken(pb.CreateTokenRequest(account=account, **fields))


def holder(owner, token):
    try:
        return owner.accounts.VerifyToken(pb.VerifyTokenRequest(token=token)).name
    except NotSignedIn:
        return None


def update(owner, name, **fields):
    return owner.accounts.UpdateAccount(pb.UpdateAccountRequest(name=name, **fields))


def at_once(count, call):
    def outcome(_):
        try:
            call()
        except ScotiError as error:
            return type(error)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(outcome, range(count)))


def test_a_session_stands_for_its_user_until_they_sign_out(owner):
    add(owner, "Ana", "ROLE_EXPERT", PASSWORD)
    token = sign_in(owner, " ANA ", PASSWORD)
    me = owner.acting_as(token).accounts.GetAccount(pb.GetAccountRequest()).account
    assert (me.name, me.role) == ("ana", ROLE_EXPERT)
    owner.accounts.SignOut(pb.SignOutRequest(token=token))
    assert holder(owner, token) is None


def test_a_wrong_password_and_an_unknown_name_get_the_same_answer(owner):
    add(owner, "ana", password=PASSWORD)
    add(owner, "invited")
    answers = set()
    for name, password in [("ana", "wrong"), ("bo\0", PASSWORD), ("invited", "")]:
        with pytest.raises(NotSignedIn) as refusal:
            sign_in(owner, name, password)
        answers.add(str(refusal.value))
    assert len(answers) == 1


def test_only_five_guesses_are_tried_even_at_once_and_the_limit_ends(owner, let_pass):
    add(owner, "ana", password=PASSWORD)
    outcomes = at_once(8, lambda: sign_in(owner, "ana", "wrong"))
    assert (outcomes.count(NotSignedIn), outcomes.count(Overloaded)) == (5, 3)
    with pytest.raises(Overloaded, match="Try again in"):
        sign_in(owner, "Ana", PASSWORD)
    let_pass(301)
    assert holder(owner, sign_in(owner, "ana", PASSWORD)) == "ana"


def test_a_strangers_guesses_do_not_shut_out_a_device_that_has_signed_in_before(owner):
    def on(device, name="ana", password=PASSWORD):
        request = pb.SignInRequest(name=name, password=password, device=device)
        return owner.acting_as("").accounts.SignIn(request).session

    add(owner, "ana", password=PASSWORD)
    add(owner, "bo", password=PASSWORD)
    anas, bos = on("").device, on("", "bo").device
    at_once(5, lambda: sign_in(owner, "ana", "wrong"))
    for device in ("", "made up", bos):
        with pytest.raises(Overloaded):
            on(device)
    session = on(anas)
    assert holder(owner, session.device) is None
    change = pb.ChangePasswordRequest(old_password=PASSWORD, new_password="another horse")
    device = owner.acting_as(session.token).accounts.ChangePassword(change).session.device
    outcomes = at_once(6, lambda: on(device, password="wrong"))
    assert (outcomes.count(NotSignedIn), outcomes.count(Overloaded)) == (5, 1)


def test_the_database_holds_no_secret(owner, settings):
    add(owner, "ana", password=PASSWORD)
    secrets = [PASSWORD, sign_in(owner, "ana", PASSWORD), new_token(owner, "ana").secret]
    secrets.append(add(owner, "bo").invitation.secret)
    with closing(open_database(settings)) as database, database.read() as connection:
        tables = (accounts, credentials, password_attempts)
        everything = str([connection.execute(table.select()).all() for table in tables])
    assert "$argon2id$" in everything
    assert [secret for secret in secrets if secret in everything] == []


def test_a_first_start_has_no_account_and_gives_links_until_a_password_is_chosen(owner):
    def first_link():
        return owner.accounts.CreateFirstLink(pb.CreateFirstLinkRequest())

    assert not owner.accounts.ListAccounts(pb.ListAccountsRequest()).accounts
    token = redeem(owner, first_link().link)
    assert owner.accounts.VerifyToken(pb.VerifyTokenRequest(token=token)).role == ROLE_ADMIN
    redeem(owner, first_link().link, PASSWORD)
    assert not first_link().HasField("link")


def test_a_deployment_takes_its_first_admin_from_a_secret_and_only_the_first(deploy, monkeypatch):
    monkeypatch.setenv("SCOTI_ADMIN_PASSWORD", PASSWORD + "\n")
    deploy("accounts")
    monkeypatch.setenv("SCOTI_ADMIN_PASSWORD", "another password")
    owner = deploy("accounts").client
    assert holder(owner, sign_in(owner, "admin", PASSWORD)) == "admin"


def test_a_link_works_once_even_when_it_is_opened_twice_at_once(owner):
    link = add(owner, "ana").invitation
    assert holder(owner, link.secret) is None
    with pytest.raises(BadInput, match="8 to"):
        redeem(owner, link, "short")
    outcomes = at_once(4, lambda: redeem(owner, link))
    assert (outcomes.count(None), outcomes.count(NotSignedIn)) == (1, 3)


def test_a_new_link_replaces_the_old_one(owner):
    old = add(owner, "ana").invitation
    new = owner.accounts.CreateLink(pb.CreateLinkRequest(name="ana")).link
    with pytest.raises(NotSignedIn):
        redeem(owner, old)
    assert holder(owner, redeem(owner, new)) == "ana"


def test_links_sessions_and_dated_tokens_expire(owner, let_pass):
    link = add(owner, "ana").invitation
    session = redeem(owner, add(owner, "bo").invitation)
    dated, lasting = new_token(owner, "bo", days=2).secret, new_token(owner, "bo").secret
    let_pass(8 * DAY)
    with pytest.raises(NotSignedIn):
        redeem(owner, link)
    assert [holder(owner, token) for token in (session, dated, lasting)] == ["bo", None, "bo"]
    let_pass(31 * DAY)
    assert [holder(owner, token) for token in (session, lasting)] == [None, "bo"]


def test_a_new_password_needs_the_old_one_and_ends_other_sessions(owner):
    session = redeem(owner, add(owner, "ana").invitation, PASSWORD)
    change = owner.acting_as(session).accounts.ChangePassword
    with pytest.raises(BadInput, match="present password"):
        change(pb.ChangePasswordRequest(new_password="another password"))
    new = change(pb.ChangePasswordRequest(old_password=PASSWORD, new_password="another password"))
    assert (holder(owner, session), holder(owner, new.session.token)) == (None, "ana")
    assert sign_in(owner, "ana", "another password")


def test_people_manage_only_their_own_tokens(owner):
    add(owner, "ana", "ROLE_EXPERT")
    add(owner, "bo")
    ana, bos = owner.acting_as(new_token(owner, "ana").secret), new_token(owner, "bo")
    with pytest.raises(Forbidden):
        new_token(ana, "bo")
    with pytest.raises(Forbidden):
        ana.accounts.ListTokens(pb.ListTokensRequest(account="bo"))
    with pytest.raises(NotFound):
        ana.accounts.RevokeToken(pb.RevokeTokenRequest(id=bos.token.id))
    own = new_token(ana, label="pipeline")
    assert [t.label for t in ana.accounts.ListTokens(pb.ListTokensRequest()).tokens] == [
        "",
        "pipeline",
    ]
    ana.accounts.RevokeToken(pb.RevokeTokenRequest(id=own.token.id))
    assert (holder(owner, own.secret), holder(owner, bos.secret)) == (None, "bo")


def test_a_disabled_account_is_shut_out_and_its_tokens_never_come_back(owner):
    add(owner, "ana", password=PASSWORD)
    token = new_token(owner, "ana").secret
    update(owner, "ana", disabled=True)
    with pytest.raises(NotSignedIn):
        sign_in(owner, "ana", PASSWORD)
    update(owner, "ana", disabled=False)
    assert holder(owner, token) is None
    assert sign_in(owner, "ana", PASSWORD)


def test_the_last_admin_stays_one(owner):
    add(owner, "ana", "ROLE_ADMIN")
    for change in ({"role": "ROLE_VIEWER"}, {"disabled": True}):
        with pytest.raises(Conflict, match="only admin"):
            update(owner, "ana", **change)
    add(owner, "bo", "ROLE_ADMIN")
    assert update(owner, "ana", role="ROLE_EXPERT").account.role == ROLE_EXPERT


def test_no_account_can_pass_for_a_service_or_for_another_account(owner):
    add(owner, "ana")
    with pytest.raises(Conflict):
        add(owner, "ANA")
    for name in ["owner", "Service", "a b", "<b>", ""]:
        with pytest.raises(BadInput):
            add(owner, name)
    for role in ["ROLE_SERVICE", "ROLE_OWNER"]:
        with pytest.raises(BadInput):
            add(owner, "bo", role)
        with pytest.raises(BadInput):
            update(owner, "ana", role=role)
