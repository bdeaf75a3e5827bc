"""Failures that a caller can act on. Each message names the thing, the cause and the way out."""


class ScotiError(Exception):
    """The base of every error that is meant for users to read."""


class BadInput(ScotiError):
    """The request or file is wrong, or past a stated limit."""


class NotFound(ScotiError):
    """What the request names does not exist."""


class Conflict(ScotiError):
    """The request is well formed, but the present state does not allow it."""


class NotSignedIn(ScotiError):
    """The token or password is missing or wrong."""


class Forbidden(ScotiError):
    """The caller's role does not allow this."""


class Overloaded(ScotiError):
    """A queue is full or a rate is passed. Try again later."""


class Unavailable(ScotiError):
    """A service, the database or the store cannot be reached. Try again later."""


class TimedOut(ScotiError):
    """The deadline passed. The work may still have been done."""
