"""`scoti users`: accounts, sign-in links and API tokens."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scoti.cli.connect import Data, Json, Server, connect, load_settings
from scoti.cli.console import note, show, show_json
from scoti.errors import BadInput

if TYPE_CHECKING:
    from google.protobuf.timestamp_pb2 import Timestamp

    from scoti.v1 import access_pb2
    from scoti.v1.accounts_pb2 import Account, SignInLink
    from scoti.v1.accounts_pb2_grpc import AccountsServiceStub

app = typer.Typer()
users = typer.Typer(help="List and manage accounts and API tokens.", rich_markup_mode=None)
app.add_typer(users, name="users")

Name = Annotated[str, typer.Argument(help="The account's name.")]


class Role(StrEnum):
    VIEWER = "viewer"
    ANNOTATOR = "annotator"
    EXPERT = "expert"
    ADMIN = "admin"

    @property
    def code(self) -> "access_pb2.Role.ValueType":
        from scoti.v1 import access_pb2

        return access_pb2.Role.Value(f"ROLE_{self.name}")


@users.callback(invoke_without_command=True)
def _list_by_default(
    context: typer.Context, data: Data = None, server: Server = None, as_json: Json = False
) -> None:
    if context.invoked_subcommand is None:
        list_accounts(data, server, as_json)
    elif data or server or as_json:
        raise BadInput(f"Put the options after `scoti users {context.invoked_subcommand}`.")


@users.command("list")
def list_accounts(data: Data = None, server: Server = None, as_json: Json = False) -> None:
    """Show every account."""
    from scoti.v1.accounts_pb2 import ListAccountsRequest

    with _accounts(data, server) as service:
        accounts = service.ListAccounts(ListAccountsRequest()).accounts
    if not accounts:
        note("There are no accounts yet. Make one with `scoti users add NAME --role admin`.")
    for account in accounts:
        _show_account(account, as_json)


@users.command()
def add(
    name: Name,
    role: Annotated[Role, typer.Option(case_sensitive=False)] = Role.ANNOTATOR,
    password_stdin: Annotated[
        bool, typer.Option("--password-stdin", help="Read a password, and print no invitation.")
    ] = False,
    data: Data = None,
    server: Server = None,
    as_json: Json = False,
) -> None:
    """Make an account, and print a one-time link with which its owner chooses a password."""
    from scoti.v1.accounts_pb2 import CreateAccountRequest

    password = _read_password() if password_stdin else ""
    request = CreateAccountRequest(name=name, role=role.code, password=password)
    with _accounts(data, server) as service:
        made = service.CreateAccount(request)
    if password:
        _show_account(made.account, as_json)
    else:
        _show_link(made.account.name, made.invitation, data, server, as_json)


@users.command()
def link(name: Name, data: Data = None, server: Server = None, as_json: Json = False) -> None:
    """Print a new one-time sign-in link, as for a forgotten password."""
    from scoti.v1.accounts_pb2 import CreateLinkRequest

    with _accounts(data, server) as service:
        made = service.CreateLink(CreateLinkRequest(name=name))
    _show_link(name, made.link, data, server, as_json)


@users.command("role")
def set_role(
    name: Name,
    role: Annotated[Role, typer.Argument(case_sensitive=False)],
    data: Data = None,
    server: Server = None,
) -> None:
    """Change an account's role."""
    _update(data, server, name, role=role)


@users.command()
def disable(name: Name, data: Data = None, server: Server = None) -> None:
    """Shut an account out, and revoke its sessions and tokens. Its votes stay."""
    _update(data, server, name, disabled=True)


@users.command()
def enable(name: Name, data: Data = None, server: Server = None) -> None:
    """Let a disabled account sign in again."""
    _update(data, server, name, disabled=False)


@users.command()
def token(
    name: Name,
    label: Annotated[str, typer.Option(help="What the token is for.")] = "",
    days: Annotated[int, typer.Option(min=0, max=3650, help="0 lasts until it is revoked.")] = 0,
    data: Data = None,
    server: Server = None,
    as_json: Json = False,
) -> None:
    """Print a new API token, for SCOTI_TOKEN. It cannot be shown again."""
    from scoti.v1.accounts_pb2 import CreateTokenRequest

    with _accounts(data, server) as service:
        made = service.CreateToken(CreateTokenRequest(account=name, label=label, days=days))
    if as_json:
        show_json({"id": made.token.id, "name": made.token.account, "token": made.secret})
    else:
        note(f"Keep this token safe. To end it: scoti users revoke {made.token.id}")
        show(made.secret)


@users.command()
def tokens(name: Name, data: Data = None, server: Server = None, as_json: Json = False) -> None:
    """Show an account's API tokens."""
    from scoti.v1.accounts_pb2 import ListTokensRequest

    with _accounts(data, server) as service:
        held = service.ListTokens(ListTokensRequest(account=name)).tokens
    for one in held:
        made, expires = _day(one.create_time), _day(one.expire_time)
        if as_json:
            show_json({"id": one.id, "label": one.label, "created": made, "expires": expires})
        else:
            show(f"{one.id}  made {made}  expires {expires or 'never':10}  {one.label}")


@users.command()
def revoke(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="From `scoti users tokens`.")],
    data: Data = None,
    server: Server = None,
) -> None:
    """End an API token."""
    from scoti.v1.accounts_pb2 import RevokeTokenRequest

    with _accounts(data, server) as service:
        service.RevokeToken(RevokeTokenRequest(id=token_id))
    note("The token is revoked.")


@contextmanager
def _accounts(data: Path | None, server: str | None) -> Iterator["AccountsServiceStub"]:
    with connect(load_settings(data, server), ["accounts"]) as client:
        yield client.accounts


def _update(
    data: Path | None,
    server: str | None,
    name: str,
    role: Role | None = None,
    disabled: bool | None = None,
) -> None:
    from scoti.v1.accounts_pb2 import UpdateAccountRequest

    request = UpdateAccountRequest(name=name, disabled=disabled)
    if role:
        request.role = role.code
    with _accounts(data, server) as service:
        _show_account(service.UpdateAccount(request).account, as_json=False)


def _read_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    if not (password := sys.stdin.readline().rstrip("\r\n")):
        raise BadInput("Standard input held no password. Pipe one in, or drop --password-stdin.")
    return password


def _show_account(account: "Account", as_json: bool) -> None:
    from scoti.rpc import callers

    role = callers.Role(account.role).name.lower()
    state = "disabled" if account.disabled else "active" if account.has_password else "no password"
    if as_json:
        show_json({"name": account.name, "role": role, "state": state})
    else:
        show(f"{account.name:24} {role:10} {state}")


def _show_link(
    name: str, link: "SignInLink", data: Path | None, server: str | None, as_json: bool
) -> None:
    settings = load_settings(data, server)
    remote = settings.address_of("accounts")
    address = link.path if remote else f"http://{settings.web_listen}{link.path}"
    if as_json:
        show_json({"name": name, "link": address, "expires": _day(link.expire_time)})
    else:
        how = "Put the web app's address before it." if remote else "It needs `scoti up` running."
        note(f"This link signs in as {name}, once, until {_day(link.expire_time)}. {how}")
        show(address)


def _day(time: "Timestamp") -> str | None:
    return time.ToDatetime().date().isoformat() if time.seconds else None
