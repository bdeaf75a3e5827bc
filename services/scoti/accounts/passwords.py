"""Argon2 hashes, and the limit on guessing."""

import math
import threading
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from scoti.accounts.credentials import digest_of
from scoti.accounts.tables import password_attempts as attempts
from scoti.errors import BadInput, Overloaded
from scoti.storage.database import Database

MIN_CHARACTERS = 8
MAX_CHARACTERS = 1000
MAX_ATTEMPTS = 5
ATTEMPT_SECONDS = 300

_HASHER = PasswordHasher()
# Each hash takes 64 MB, and anybody can ask for one. A crowd must take neither all of the memory
# nor all of the server's threads.
_HASHING = threading.BoundedSemaphore(2)
_WAITING = threading.BoundedSemaphore(32)


def hash_password(password: str) -> str:
    if not MIN_CHARACTERS <= len(password) <= MAX_CHARACTERS:
        raise BadInput(f"A password needs {MIN_CHARACTERS} to {MAX_CHARACTERS:,} characters.")
    with _turn():
        return _HASHER.hash(_as_typed_anywhere(password))


def check_password(database: Database, guesser: str, password: str, stored: str | None) -> bool:
    """With no stored hash it takes as long and counts the same, and so gives no name away."""
    key = digest_of(guesser)
    with _turn():
        # The attempt is counted first, so that guesses made at the same time count too.
        _count_attempt(database, key)
        typed = _as_typed_anywhere(password[: MAX_CHARACTERS + 1])
        if stored is None:
            _HASHER.hash(typed)
            return False
        try:
            _HASHER.verify(stored, typed)
        except VerifyMismatchError:
            return False
    forget_attempts(database, guesser)
    return True


def forget_attempts(database: Database, guesser: str) -> None:
    with database.write() as connection:
        connection.execute(attempts.delete().where(attempts.c.name_digest == digest_of(guesser)))


def _count_attempt(database: Database, key: str) -> None:
    now = time.time()
    count = (
        database.insert(attempts)
        .values(name_digest=key, attempts=1, since=now)
        .on_conflict_do_update(
            index_elements=["name_digest"], set_={"attempts": attempts.c.attempts + 1}
        )
        .returning(attempts.c.attempts, attempts.c.since)
    )
    with database.write() as connection:
        connection.execute(attempts.delete().where(attempts.c.since < now - ATTEMPT_SECONDS))
        made, since = connection.execute(count).one()
    if made > MAX_ATTEMPTS:
        wait = math.ceil(since + ATTEMPT_SECONDS - now)
        raise Overloaded(
            f"Too many wrong passwords for this name. Try again in {wait} seconds, "
            "or ask an admin for a sign-in link."
        )


@contextmanager
def _turn() -> Iterator[None]:
    if not _WAITING.acquire(blocking=False):
        raise Overloaded("Too many people are signing in at once. Try again in a moment.")
    try:
        with _HASHING:
            yield
    finally:
        _WAITING.release()


def _as_typed_anywhere(password: str) -> str:
    return unicodedata.normalize("NFKC", password)
