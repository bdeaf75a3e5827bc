"""Signing in with a password or a one-time link, and out again."""

from fastapi import Response

from scoti.errors import BadInput, NotSignedIn, Overloaded
from scoti.rpc.callers import Role
from scoti.v1 import accounts_pb2 as pb
from scoti.web.error_pages import status_of
from scoti.web.forms import Text
from scoti.web.routes import Pages
from scoti.web.visit import Visit

pages = Pages()


@pages.get("/sign-in", Role.NOBODY)
def sign_in_form(visit: Visit, to: str = "/") -> Response:
    if visit.signed_in:
        return visit.redirect(to)
    return visit.page("sign_in.html", to=to, name="", error="")


@pages.post("/sign-in", Role.NOBODY)
def sign_in(visit: Visit, name: Text = "", password: Text = "", to: Text = "/") -> Response:
    request = pb.SignInRequest(name=name, password=password, device=visit.device)
    try:
        answer = visit.client.accounts.SignIn(request)
    except (BadInput, NotSignedIn, Overloaded) as error:
        return visit.page("sign_in.html", status_of(error), to=to, name=name, error=error)
    return visit.start_session(visit.redirect(to), answer.session)


# Opening the link uses nothing up, since mail and chat programs open links by themselves.
@pages.get("/join/{secret}", Role.NOBODY)
def join_form(visit: Visit) -> Response:
    return visit.secret_page("join.html", error="")


@pages.post("/join/{secret}", Role.NOBODY)
def join(visit: Visit, secret: str, password: Text = "") -> Response:
    request = pb.RedeemLinkRequest(secret=secret, new_password=password)
    try:
        session = visit.client.accounts.RedeemLink(request).session
    except (BadInput, NotSignedIn) as error:
        return visit.page("join.html", status_of(error), error=error)
    notice = f"You are signed in as {session.account.name}."
    if not session.account.has_password:
        notice += " To sign in again later, choose a password on your account page."
    return visit.start_session(visit.redirect("/", notice), session)


@pages.post("/sign-out", Role.NOBODY)
def sign_out(visit: Visit) -> Response:
    visit.client.accounts.SignOut(pb.SignOutRequest(token=visit.session_token))
    return visit.end_session(visit.redirect("/sign-in", "You are signed out."))
