"""Who has an account, and in which role."""

import re
import time
import unicodedata
from dataclasses import asdict, dataclass, field, replace

from sqlalchemy import ColumnElement, Connection, select, true

from scoti.accounts import credentials
from scoti.accounts.credentials import Issued, Kind
from scoti.accounts.passwords import hash_password
from scoti.accounts.tables import accounts
from scoti.errors import BadInput, Conflict, NotFound
from scoti.rpc.callers import NOBODY, OWNER, SERVICE, Role
from scoti.storage.database import Database

ROLES = (Role.VIEWER, Role.ANNOTATOR, Role.EXPERT, Role.ADMIN)
LINK_DAYS = 7

_NAME = re.compile(r"\w[\w.@+-]{0,63}")
_RESERVED = (NOBODY.name, SERVICE.name, OWNER.name, "model")
_ACTIVE_ADMIN = (accounts.c.role == Role.ADMIN.value) & ~accounts.c.disabled


@dataclass(frozen=True)
class Account:
    name: str
    role: int
    disabled: bool
    password_hash: str | None = field(repr=False)
    created: float


def account_name(typed: str) -> str:
    """Names differ by more than case. One that no account could have comes back empty."""
    name = unicodedata.normalize("NFKC", typed[:256]).strip().lower()
    return name if _NAME.fullmatch(name) else ""


def find(connection: Connection, which: ColumnElement[bool], lock: bool = False) -> list[Account]:
    query = select(accounts).where(which).order_by(accounts.c.name)
    return [Account(*row) for row in connection.execute(query.with_for_update() if lock else query)]


def get(connection: Connection, typed: str, lock: bool = False) -> Account:
    if found := find(connection, accounts.c.name == account_name(typed), lock):
        return found[0]
    raise NotFound(f"No account is named {typed[:64]!r}. `scoti users list` shows them all.")


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> Account:
        with self._database.read() as connection:
            return get(connection, name)

    def everybody(self) -> list[Account]:
        with self._database.read() as connection:
            return find(connection, true())

    def add(self, typed: str, role: int, password: str) -> tuple[Account, Issued | None]:
        """Somebody who is given no password is given an invitation."""
        account = _new_account(typed, role, password)
        with self._database.write() as connection:
            if not self._insert(connection, account):
                raise Conflict(f"There is already an account named {account.name}.")
            return account, None if password else _new_link(connection, account)

    def update(self, name: str, role: int | None, disabled: bool | None) -> Account:
        with self._database.write() as connection:
            admins = find(connection, _ACTIVE_ADMIN, lock=True)
            before = get(connection, name, lock=True)
            after = replace(
                before,
                role=before.role if role is None else _checked(role),
                disabled=before.disabled if disabled is None else disabled,
            )
            if admins == [before] and (after.disabled or after.role != Role.ADMIN):
                raise Conflict(f"{before.name} is the only admin. Make another one first.")
            change = accounts.update().values(role=after.role, disabled=after.disabled)
            connection.execute(change.where(accounts.c.name == after.name))
            if after.disabled:
                credentials.revoke(connection, credentials.held_by(after.name, *Kind))
            return after

    def link(self, name: str) -> Issued:
        with self._database.write() as connection:
            return _new_link(connection, get(connection, name, lock=True))

    def ensure_admin(self, name: str, password: str = "") -> list[Account]:
        """Makes the first admin, if there is none. Gives all that there are."""
        with self._database.read() as connection:
            if admins := find(connection, _ACTIVE_ADMIN):
                return admins
        account = _new_account(name, Role.ADMIN.value, password)
        with self._database.write() as connection:
            self._insert(connection, account)
            if admins := find(connection, _ACTIVE_ADMIN):
                return admins
        raise Conflict(
            f"There is no admin, and the name {account.name} is taken. "
            f"Run `scoti users role {account.name} admin`, or set SCOTI_ADMIN_NAME."
        )

    def first_link(self, name: str) -> Issued | None:
        admins = self.ensure_admin(name)
        if any(admin.password_hash for admin in admins):
            return None
        return self.link(min(admins, key=lambda admin: admin.created).name)

    def _insert(self, connection: Connection, account: Account) -> bool:
        insert = self._database.insert(accounts).values(asdict(account)).on_conflict_do_nothing()
        return connection.scalar(insert.returning(accounts.c.name)) is not None


def _new_account(typed: str, role: int, password: str) -> Account:
    name = account_name(typed)
    if not name:
        raise BadInput(
            f"{typed[:80]!r} cannot be a name. Use up to 64 letters, digits and . _ - + @, "
            "with no spaces."
        )
    if name in _RESERVED:
        raise BadInput(f"The name {name} is reserved. Choose another.")
    role = _checked(role)
    return Account(name, role, False, hash_password(password) if password else None, time.time())


def _checked(role: int) -> int:
    if role not in ROLES:
        raise BadInput("An account's role is viewer, annotator, expert or admin.")
    return role


def check_enabled(account: Account) -> None:
    if account.disabled:
        raise Conflict(f"The account {account.name} is disabled. Enable it first.")


def _new_link(connection: Connection, account: Account) -> Issued:
    check_enabled(account)
    credentials.revoke(connection, credentials.held_by(account.name, Kind.LINK))
    return credentials.issue(connection, Kind.LINK, account.name, LINK_DAYS)
