"""Tells whose a token is: the process's own, or one that the accounts service knows."""

import hmac
import time
from collections.abc import Callable
from functools import lru_cache

from scoti.rpc.callers import Caller, TokenVerifier

# How long a revoked token or a changed role can go unnoticed.
REMEMBER_SECONDS = 1


def token_verifier(own_token: str, own: Caller, ask: Callable[[str], Caller]) -> TokenVerifier:
    @lru_cache(maxsize=1024)
    def remembered(token: str, _period: int) -> Caller:
        return ask(token)

    def verify(token: str) -> Caller:
        if hmac.compare_digest(token.encode(), own_token.encode()):
            return own
        return remembered(token, int(time.monotonic() // REMEMBER_SECONDS))

    return verify
