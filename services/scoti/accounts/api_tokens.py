"""Tokens for programs. People manage their own, and admins everybody's."""

from scoti.accounts import credentials, people, tables
from scoti.accounts.credentials import Credential, Issued, Kind
from scoti.errors import BadInput, Conflict, Forbidden, NotFound
from scoti.rpc.callers import Caller, Role
from scoti.storage.database import Database
from scoti.terms.text import clean_text

MAX_TOKENS = 100
MAX_DAYS = 3650


class ApiTokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, caller: Caller, name: str, label: str, days: int) -> Issued:
        if not 0 <= days <= MAX_DAYS:
            raise BadInput(f"A token lasts up to {MAX_DAYS:,} days, or with 0 until it is revoked.")
        label = clean_text(label, "The token's label", 100)
        with self._database.write() as connection:
            account = people.get(connection, _whose(caller, name), lock=True)
            people.check_enabled(account)
            held = credentials.find(connection, credentials.held_by(account.name, Kind.TOKEN))
            if len(held) >= MAX_TOKENS:
                raise Conflict(f"{account.name} has {MAX_TOKENS} tokens. Revoke some first.")
            return credentials.issue(connection, Kind.TOKEN, account.name, days, label)

    def held(self, caller: Caller, name: str) -> list[Credential]:
        with self._database.read() as connection:
            account = people.get(connection, _whose(caller, name))
            return credentials.find(connection, credentials.held_by(account.name, Kind.TOKEN))

    def revoke(self, caller: Caller, token_id: str) -> None:
        columns = tables.credentials.c
        which = (columns.id == token_id) & (columns.kind == Kind.TOKEN.value)
        if caller.role < Role.ADMIN:
            which &= columns.account == caller.name
        with self._database.write() as connection:
            if not credentials.revoke(connection, which):
                raise NotFound(f"You have no token with the id {token_id[:20]!r}.")


def _whose(caller: Caller, name: str) -> str:
    if name and people.account_name(name) != caller.name and caller.role < Role.ADMIN:
        raise Forbidden("Only an admin can manage other people's tokens.")
    return name or caller.name
