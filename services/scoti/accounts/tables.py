"""The accounts service's tables. Times are seconds since 1970."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, Table, Text

from scoti.storage.schema import metadata

accounts = Table(
    "accounts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Integer, nullable=False),
    Column("disabled", Boolean, nullable=False),
    Column("password_hash", Text),
    Column("created", Double, nullable=False),
)

credentials = Table(
    "credentials",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("account", Text, ForeignKey("accounts.name"), nullable=False, index=True),
    Column("label", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("expires", Double, index=True),
)

password_attempts = Table(
    "password_attempts",
    metadata,
    Column("name_digest", Text, primary_key=True),
    Column("attempts", Integer, nullable=False),
    Column("since", Double, nullable=False, index=True),
)
