"""Secrets that stand for an account: sessions, API tokens, one-time links and devices."""

import hashlib
import secrets
import time
from dataclasses import asdict, dataclass
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, or_, select

from scoti.accounts.tables import credentials

DAY_SECONDS = 86_400


class Kind(StrEnum):
    SESSION = "session"
    TOKEN = "token"
    LINK = "link"
    DEVICE = "device"  # shows only that its holder once signed in


@dataclass(frozen=True)
class Credential:
    id: str
    kind: str
    account: str
    label: str
    created: float
    expires: float | None


@dataclass(frozen=True, repr=False)
class Issued:
    credential: Credential
    secret: str


_FIELDS = [column for column in credentials.c if column.name != "digest"]


def digest_of(secret: str) -> str:
    # Secrets are 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(connection: Connection, kind: Kind, account: str, days: int, label: str = "") -> Issued:
    now = time.time()
    expires = now + days * DAY_SECONDS if days else None
    credential = Credential(secrets.token_hex(6), kind.value, account, label, now, expires)
    # The prefix lets a scanner find a secret that has leaked.
    secret = f"scoti_{secrets.token_urlsafe(32)}"
    connection.execute(credentials.delete().where(credentials.c.expires < now))
    connection.execute(credentials.insert().values(digest=digest_of(secret), **asdict(credential)))
    return Issued(credential, secret)


def matching(secret: str, *kinds: Kind) -> ColumnElement[bool]:
    return (credentials.c.digest == digest_of(secret)) & _live(*kinds)


def held_by(account: str, *kinds: Kind) -> ColumnElement[bool]:
    return (credentials.c.account == account) & _live(*kinds)


def find(connection: Connection, which: ColumnElement[bool]) -> list[Credential]:
    rows = connection.execute(select(*_FIELDS).where(which).order_by(credentials.c.created))
    return [Credential(*row) for row in rows]


def revoke(connection: Connection, which: ColumnElement[bool]) -> list[Credential]:
    """Of two calls at once, only one gets the credential back."""
    rows = connection.execute(credentials.delete().where(which).returning(*_FIELDS))
    return [Credential(*row) for row in rows]


def _live(*kinds: Kind) -> ColumnElement[bool]:
    unexpired = or_(credentials.c.expires.is_(None), credentials.c.expires > time.time())
    return credentials.c.kind.in_([kind.value for kind in kinds]) & unexpired
