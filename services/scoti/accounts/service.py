"""The accounts service."""

from typing import cast

from grpc import ServicerContext as Context
from pydantic import SecretStr

from scoti.accounts.api_tokens import ApiTokens
from scoti.accounts.credentials import Credential, Issued
from scoti.accounts.people import ROLES, Account, People
from scoti.accounts.sessions import Session, Sessions
from scoti.errors import BadInput
from scoti.rpc.callers import caller
from scoti.rpc.host import Host
from scoti.rpc.times import timestamp
from scoti.settings import ScotiSettings
from scoti.storage.database import Database
from scoti.v1 import access_pb2
from scoti.v1 import accounts_pb2 as pb
from scoti.v1.accounts_pb2_grpc import AccountsServiceServicer


class AccountsSettings(ScotiSettings):
    # Used only while there is no admin.
    admin_name: str = "admin"
    admin_password: SecretStr | None = None


def open_service(host: Host) -> "AccountsService":
    settings = AccountsSettings()
    if settings.admin_password:
        # A secret that was made from a file ends with that file's last line end.
        password = settings.admin_password.get_secret_value().rstrip("\r\n")
        host.on_start(lambda: _admin_from_secret(host.database, settings.admin_name, password))
    return AccountsService(host.database, settings.admin_name)


def _admin_from_secret(database: Database, name: str, password: str) -> None:
    try:
        People(database).ensure_admin(name, password)
    except BadInput as error:
        raise BadInput(f"SCOTI_ADMIN_NAME or SCOTI_ADMIN_PASSWORD: {error}") from error


class AccountsService(AccountsServiceServicer):
    def __init__(self, database: Database, first_admin: str) -> None:
        self._people = People(database)
        self._sessions = Sessions(database)
        self._tokens = ApiTokens(database)
        self._first_admin = first_admin

    def SignIn(self, request: pb.SignInRequest, _: Context) -> pb.SignInResponse:
        session = self._sessions.sign_in(request.name, request.password, request.device)
        return pb.SignInResponse(session=_session(session))

    def RedeemLink(self, request: pb.RedeemLinkRequest, _: Context) -> pb.RedeemLinkResponse:
        session = self._sessions.redeem(request.secret, request.new_password)
        return pb.RedeemLinkResponse(session=_session(session))

    def SignOut(self, request: pb.SignOutRequest, _: Context) -> pb.SignOutResponse:
        self._sessions.sign_out(request.token)
        return pb.SignOutResponse()

    def VerifyToken(self, request: pb.VerifyTokenRequest, _: Context) -> pb.VerifyTokenResponse:
        account = self._sessions.verify(request.token)
        return pb.VerifyTokenResponse(name=account.name, role=_role(account.role))

    def GetAccount(self, request: pb.GetAccountRequest, _: Context) -> pb.GetAccountResponse:
        me = caller()
        if me.role in ROLES:
            return pb.GetAccountResponse(account=_account(self._people.get(me.name)))
        return pb.GetAccountResponse(account=pb.Account(name=me.name, role=_role(me.role)))

    def ChangePassword(
        self, request: pb.ChangePasswordRequest, _: Context
    ) -> pb.ChangePasswordResponse:
        old, new = request.old_password, request.new_password
        session = self._sessions.change_password(caller().name, old, new)
        return pb.ChangePasswordResponse(session=_session(session))

    def CreateAccount(
        self, request: pb.CreateAccountRequest, _: Context
    ) -> pb.CreateAccountResponse:
        account, invitation = self._people.add(request.name, request.role, request.password)
        return pb.CreateAccountResponse(account=_account(account), invitation=_link(invitation))

    def UpdateAccount(
        self, request: pb.UpdateAccountRequest, _: Context
    ) -> pb.UpdateAccountResponse:
        disabled = request.disabled if request.HasField("disabled") else None
        account = self._people.update(request.name, request.role or None, disabled)
        return pb.UpdateAccountResponse(account=_account(account))

    def ListAccounts(self, request: pb.ListAccountsRequest, _: Context) -> pb.ListAccountsResponse:
        return pb.ListAccountsResponse(accounts=map(_account, self._people.everybody()))

    def CreateLink(self, request: pb.CreateLinkRequest, _: Context) -> pb.CreateLinkResponse:
        return pb.CreateLinkResponse(link=_link(self._people.link(request.name)))

    def CreateFirstLink(
        self, request: pb.CreateFirstLinkRequest, _: Context
    ) -> pb.CreateFirstLinkResponse:
        return pb.CreateFirstLinkResponse(link=_link(self._people.first_link(self._first_admin)))

    def CreateToken(self, request: pb.CreateTokenRequest, _: Context) -> pb.CreateTokenResponse:
        issued = self._tokens.create(caller(), request.account, request.label, request.days)
        return pb.CreateTokenResponse(token=_token(issued.credential), secret=issued.secret)

    def ListTokens(self, request: pb.ListTokensRequest, _: Context) -> pb.ListTokensResponse:
        tokens = self._tokens.held(caller(), request.account)
        return pb.ListTokensResponse(tokens=map(_token, tokens))

    def RevokeToken(self, request: pb.RevokeTokenRequest, _: Context) -> pb.RevokeTokenResponse:
        self._tokens.revoke(caller(), request.id)
        return pb.RevokeTokenResponse()


def _role(role: int) -> access_pb2.Role.ValueType:
    return cast(access_pb2.Role.ValueType, int(role))


def _account(account: Account) -> pb.Account:
    return pb.Account(
        name=account.name,
        role=_role(account.role),
        disabled=account.disabled,
        has_password=bool(account.password_hash),
        create_time=timestamp(account.created),
    )


def _session(session: Session) -> pb.Session:
    return pb.Session(
        token=session.issued.secret,
        expire_time=timestamp(session.issued.credential.expires),
        account=_account(session.account),
        device=session.device,
    )


def _link(issued: Issued | None) -> pb.SignInLink | None:
    if issued is None:
        return None
    return pb.SignInLink(
        secret=issued.secret,
        path=f"/join/{issued.secret}",
        expire_time=timestamp(issued.credential.expires),
    )


def _token(token: Credential) -> pb.ApiToken:
    return pb.ApiToken(
        id=token.id,
        account=token.account,
        label=token.label,
        create_time=timestamp(token.created),
        expire_time=timestamp(token.expires),
    )
