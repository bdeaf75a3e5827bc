"""The admin's page: invitations, roles, and accounts that are disabled."""

from typing import Annotated, Literal

from fastapi import Form, Response

from scoti.rpc.callers import Role
from scoti.v1 import access_pb2
from scoti.v1 import accounts_pb2 as pb
from scoti.web.forms import Flag, Text
from scoti.web.routes import Pages
from scoti.web.visit import Visit, Visitor

pages = Pages()

RoleName = Annotated[Literal["viewer", "annotator", "expert", "admin"], Form()]

_ROLES = {
    Role.VIEWER: "searches, saves searches and downloads",
    Role.ANNOTATOR: "also uploads, votes, writes captions and teaches terms",
    Role.EXPERT: "also settles and imports captions, forgets terms, and starts rounds and passes",
    Role.ADMIN: "also manages users and model versions, and removes images",
}


def _users_page(visit: Visitor, name: str = "", link: pb.SignInLink | None = None) -> Response:
    accounts = visit.client.accounts.ListAccounts(pb.ListAccountsRequest()).accounts
    return visit.secret_page(
        "users.html",
        accounts=accounts,
        roles=_ROLES,
        invited=name,
        invitation=link,
        address=f"{'https' if visit.secure else 'http'}://{visit.request.url.netloc}",
    )


def _role(name: str) -> "access_pb2.Role.ValueType":
    return access_pb2.Role.Value(f"ROLE_{name.upper()}")


@pages.get("/users", Role.ADMIN)
def users(visit: Visit) -> Response:
    return _users_page(visit)


@pages.post("/users", Role.ADMIN)
def invite(visit: Visit, role: RoleName, name: Text = "") -> Response:
    made = visit.client.accounts.CreateAccount(pb.CreateAccountRequest(name=name, role=_role(role)))
    return _users_page(visit, made.account.name, made.invitation)


@pages.post("/users/link", Role.ADMIN)
def make_link(visit: Visit, name: Text = "") -> Response:
    link = visit.client.accounts.CreateLink(pb.CreateLinkRequest(name=name)).link
    return _users_page(visit, name, link)


@pages.post("/users/role", Role.ADMIN)
def change_role(visit: Visit, role: RoleName, name: Text = "") -> Response:
    visit.client.accounts.UpdateAccount(pb.UpdateAccountRequest(name=name, role=_role(role)))
    still_admin = name != visit.user.name or role == "admin"
    return visit.redirect("/users" if still_admin else "/", f"{name} now has the {role} role.")


@pages.post("/users/disabled", Role.ADMIN)
def set_disabled(visit: Visit, name: Text = "", disabled: Flag = True) -> Response:
    visit.client.accounts.UpdateAccount(pb.UpdateAccountRequest(name=name, disabled=disabled))
    return visit.redirect("/users", f"{name} is {'disabled' if disabled else 'enabled'}.")
