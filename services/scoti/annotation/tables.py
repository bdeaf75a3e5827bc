"""The annotation service's tables. Times are seconds since 1970."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text

from scoti.storage.schema import Serial, metadata

# One row for each image that anybody has touched. It is the lock on all else about that image.
reviews = Table(
    "reviews",
    metadata,
    Column("image_id", Text, primary_key=True),
    # The accepted caption. Its text is empty while there is none.
    Column("text", Text, nullable=False, default=""),
    Column("source", Text, nullable=False, default=""),
    Column("edited_from", Text, nullable=False, default=""),
    Column("revision", BigInteger, nullable=False, default=0),
    Column("unsent", Boolean, nullable=False, default=False, index=True),
    # It has votes, but too few, or a tie.
    Column("undecided", Boolean, nullable=False, default=False),
    Column("lease_holder", Text, index=True),
    Column("lease_query", Text),
    Column("lease_expires", Double, nullable=False, default=0),
    Index(None, "undecided", "image_id"),
)

proposals = Table(
    "proposals",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("image_id", Text, nullable=False, index=True),
    Column("text", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("edited_from", Text, nullable=False),
    Column("author", Text, nullable=False),
)

# The latest import's captions for an image, in the file's order and with its repeats.
imported_captions = Table(
    "imported_captions",
    metadata,
    Column("image_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("edited_from", Text, nullable=False),
    Column("author", Text, nullable=False),
)

votes = Table(
    "votes",
    metadata,
    Column("image_id", Text, primary_key=True),
    Column("voter", Text, primary_key=True),
    Column("text", Text, nullable=False),
    Column("by_expert", Boolean, nullable=False),
)

skips = Table(
    "review_skips",
    metadata,
    Column("reviewer", Text, primary_key=True),
    Column("image_id", Text, primary_key=True),
    Column("expires", Double, nullable=False),
)

events = Table(
    "review_events",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("image_id", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("time", Double, nullable=False),
    Index(None, "image_id", "number"),
)

saved_searches = Table(
    "saved_searches",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("query", Text, nullable=False),
    Column("seen_number", BigInteger, nullable=False),
    Column("seen_time", Double, nullable=False),
)
