"""Signing in and out, and telling whose a token is."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from scoti.accounts import credentials, people, tables
from scoti.accounts.credentials import Issued, Kind
from scoti.accounts.passwords import check_password, forget_attempts, hash_password
from scoti.accounts.people import Account
from scoti.accounts.tables import accounts
from scoti.errors import BadInput, NotSignedIn
from scoti.storage.database import Database

SESSION_DAYS = 30
DEVICE_DAYS = 365

_WRONG = "The name or the password is wrong."
_DEAD_LINK = (
    "This link was used already, has expired or was replaced. "
    "Ask an admin for a new one, or run `scoti users link NAME`."
)


@dataclass(frozen=True, repr=False)
class Session:
    account: Account
    issued: Issued
    device: str


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def sign_in(self, typed: str, password: str, device: str) -> Session:
        name = people.account_name(typed)
        same_device = credentials.matching(device, Kind.DEVICE) & credentials.held_by(name, *Kind)
        with self._database.read() as connection:
            found = people.find(connection, (accounts.c.name == name) & ~accounts.c.disabled)
            been_here = credentials.find(connection, same_device)
        stored = found[0].password_hash if found else None
        # Strangers share one count, so their guesses cannot shut the owner's own browser out.
        guesser = f"{name} on {been_here[0].id}" if been_here else name
        if not check_password(self._database, guesser, password, stored):
            raise NotSignedIn(_WRONG)
        with self._database.write() as connection:
            credentials.revoke(connection, same_device)
            return _start(connection, _still(connection, found[0]))

    def redeem(self, secret: str, new_password: str) -> Session:
        link = credentials.matching(secret.strip(), Kind.LINK)
        with self._database.read() as connection:
            if not (found := credentials.find(connection, link)):
                raise NotSignedIn(_DEAD_LINK)
        hashed = hash_password(new_password) if new_password else None
        with self._database.write() as connection:
            account = people.get(connection, found[0].account, lock=True)
            if not credentials.revoke(connection, link):
                raise NotSignedIn(_DEAD_LINK)
            if hashed:
                account = _set_password(connection, account, hashed)
            session = _start(connection, account)
        forget_attempts(self._database, account.name)
        return session

    def change_password(self, name: str, old: str, new: str) -> Session:
        with self._database.read() as connection:
            account = people.get(connection, name)
        hashed, stored = hash_password(new), account.password_hash
        if stored and not check_password(self._database, f"{name} signed in", old, stored):
            raise BadInput("The present password is wrong. An admin can give you a sign-in link.")
        with self._database.write() as connection:
            account = _set_password(connection, _still(connection, account), hashed)
            return _start(connection, account)

    def sign_out(self, token: str) -> None:
        with self._database.write() as connection:
            credentials.revoke(connection, credentials.matching(token, Kind.SESSION))

    def verify(self, token: str) -> Account:
        holder = select(tables.credentials.c.account).where(
            credentials.matching(token, Kind.SESSION, Kind.TOKEN)
        )
        with self._database.read() as connection:
            found = people.find(connection, accounts.c.name.in_(holder) & ~accounts.c.disabled)
        if not found:
            raise NotSignedIn("The token is wrong, revoked or expired. Sign in, or make a new one.")
        return found[0]


def _still(connection: Connection, checked: Account) -> Account:
    """The account, unless it was disabled or given a new password while the old was checked."""
    account = people.get(connection, checked.name, lock=True)
    if account.disabled or account.password_hash != checked.password_hash:
        raise NotSignedIn(_WRONG)
    return account


def _set_password(connection: Connection, account: Account, hashed: str) -> Account:
    change = accounts.update().values(password_hash=hashed)
    connection.execute(change.where(accounts.c.name == account.name))
    ended = credentials.held_by(account.name, Kind.SESSION, Kind.LINK, Kind.DEVICE)
    credentials.revoke(connection, ended)
    return people.get(connection, account.name)


def _start(connection: Connection, account: Account) -> Session:
    issued = credentials.issue(connection, Kind.SESSION, account.name, SESSION_DAYS)
    device = credentials.issue(connection, Kind.DEVICE, account.name, DEVICE_DAYS)
    return Session(account, issued, device.secret)
