"""A person's own password and API tokens."""

from typing import Annotated

from fastapi import Form, Response

from scoti.errors import BadInput, NotSignedIn
from scoti.rpc.callers import Role
from scoti.v1 import accounts_pb2 as pb
from scoti.web.forms import Text, Whole
from scoti.web.routes import Pages
from scoti.web.visit import Visit, Visitor

pages = Pages()


def _account_page(visit: Visitor, secret: str = "", error: str = "") -> Response:
    accounts = visit.client.accounts
    response = visit.secret_page(
        "account.html",
        account=accounts.GetAccount(pb.GetAccountRequest()).account,
        tokens=accounts.ListTokens(pb.ListTokensRequest()).tokens,
        secret=secret,
        error=error,
    )
    response.status_code = 400 if error else 200
    return response


@pages.get("/account", Role.VIEWER)
def account(visit: Visit) -> Response:
    return _account_page(visit)


@pages.post("/account/password", Role.VIEWER)
def change_password(visit: Visit, old_password: Text = "", new_password: Text = "") -> Response:
    request = pb.ChangePasswordRequest(old_password=old_password, new_password=new_password)
    try:
        session = visit.client.accounts.ChangePassword(request).session
    except (BadInput, NotSignedIn) as error:
        return _account_page(visit, error=str(error))
    notice = "Your password is changed, and your other sessions have ended."
    return visit.start_session(visit.redirect("/account", notice), session)


@pages.post("/account/tokens", Role.VIEWER)
def create_token(visit: Visit, label: Text = "", days: Annotated[Whole, Form()] = 0) -> Response:
    made = visit.client.accounts.CreateToken(pb.CreateTokenRequest(label=label, days=days))
    return _account_page(visit, secret=made.secret)


@pages.post("/account/tokens/revoke", Role.VIEWER)
def revoke_token(visit: Visit, token_id: Text = "") -> Response:
    visit.client.accounts.RevokeToken(pb.RevokeTokenRequest(id=token_id))
    return visit.redirect("/account", "The token is revoked.")
