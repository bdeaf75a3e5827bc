"""Who is calling, and the token that the data folder's owner calls with."""

import os
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from scoti.v1 import access_pb2


class Role(IntEnum):
    NOBODY = access_pb2.ROLE_NOBODY
    VIEWER = access_pb2.ROLE_VIEWER
    ANNOTATOR = access_pb2.ROLE_ANNOTATOR
    EXPERT = access_pb2.ROLE_EXPERT
    ADMIN = access_pb2.ROLE_ADMIN
    SERVICE = access_pb2.ROLE_SERVICE
    OWNER = access_pb2.ROLE_OWNER


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role


# No account may have these names.
NOBODY = Caller("nobody", Role.NOBODY)
SERVICE = Caller("service", Role.SERVICE)
OWNER = Caller("owner", Role.OWNER)

# Gives a token's caller, or raises NotSignedIn.
TokenVerifier = Callable[[str], Caller]

current_caller: ContextVar[Caller] = ContextVar("caller", default=NOBODY)
request_id: ContextVar[str] = ContextVar("request_id", default="")

TOKEN_FILE = "token"


def caller() -> Caller:
    """The caller of the RPC that this thread is serving."""
    return current_caller.get()


def owner_token(data: Path) -> str:
    path = data / TOKEN_FILE
    if not path.exists():
        # Linking a finished private file lets two commands start at once and agree.
        with tempfile.NamedTemporaryFile("w", dir=data) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(32))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()
