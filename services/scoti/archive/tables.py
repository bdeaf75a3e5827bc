"""The archive's tables."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    text,
)

from scoti.storage.schema import Serial, metadata

# One row. Every change locks it first, so changes commit in the order of their sequence numbers.
state = Table(
    "archive_state",
    metadata,
    Column("feed_id", Text, primary_key=True),
    Column("sequence", BigInteger, nullable=False),
    Column("live_version", Text),
    Column("accepted_captions", BigInteger, nullable=False),
)

versions = Table(
    "archive_versions",
    metadata,
    Column("version", Text, primary_key=True),
    Column("terms", JSON, nullable=False),
    Column("embedding_space", Text, nullable=False),
    Column("images", BigInteger, nullable=False),
)

_ACCEPTED, _TO_REVIEW = text("accepted_text IS NOT NULL"), text("accepted_text IS NULL")

images = Table(
    "images",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("sequence", BigInteger, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("size_bytes", BigInteger, nullable=False),
    Column("added", Double, nullable=False),
    Column("mission", Text, nullable=False),
    Column("camera", Text, nullable=False),
    Column("sol", Integer),
    Column("taken", Double),
    Column("product_id", Text, nullable=False),
    Column("is_thumbnail", Boolean, nullable=False),
    Column("frame_id", Text, nullable=False),
    Column("accepted_text", Text),
    Column("accepted_source", Text),
    Column("edited_from", Text),
    Column("accepted_revision", BigInteger),
    Column("version", Text, ForeignKey(versions.c.version), nullable=False),
    Column("caption", Text, nullable=False),
    Column("unfamiliar", Boolean, nullable=False),
    Column("uncertainty", Double, nullable=False),
    # Until when somebody is recaptioning it.
    Column("claimed_until", Double, nullable=False),
    # Last, because SQLite reads a row only as far as the columns that are asked for.
    Column("term_probabilities", LargeBinary, nullable=False),
    Column("term_boxes", LargeBinary, nullable=False),
    Column("embedding", LargeBinary, nullable=False),
    Index("ix_images_backlog", "version", "claimed_until"),
    Index("ix_images_accepted", "number", sqlite_where=_ACCEPTED, postgresql_where=_ACCEPTED),
    Index(
        "ix_images_to_review",
        "uncertainty",
        "number",
        sqlite_where=_TO_REVIEW,
        postgresql_where=_TO_REVIEW,
    ),
    sqlite_autoincrement=True,
)


def _image_id(**options: bool) -> Column[str]:
    key = ForeignKey(images.c.id, ondelete="CASCADE")
    return Column("image_id", Text, key, nullable=False, **options)  # type: ignore[arg-type]


# Registered files, where they lie. Size and time tell an unchanged file without reading it.
files = Table(
    "image_files",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    Column("label_path", LargeBinary),
    Column("size_bytes", BigInteger, nullable=False),
    Column("modified_ns", BigInteger, nullable=False),
    _image_id(index=True),
)

# Uploaded files, which are in the store.
uploads = Table(
    "image_uploads",
    metadata,
    _image_id(primary_key=True),
    Column("name", Text, nullable=False),
    Column("label_name", Text),
)

# Every file name and product id that an image is known by, in lower case.
names = Table(
    "image_names",
    metadata,
    Column("name", Text, primary_key=True),
    _image_id(primary_key=True, index=True),
)

removals = Table(
    "image_removals",
    metadata,
    Column("sequence", BigInteger, primary_key=True, autoincrement=False),
    Column("number", BigInteger, nullable=False),
)

taught_terms = Table(
    "taught_terms",
    metadata,
    Column("term", Text, primary_key=True),
    Column("sequence", BigInteger, nullable=False),
    Column("embedding_space", Text, nullable=False),
    Column("bias", Double, nullable=False),
    # Empty once the term is forgotten. The row stays, to tell the feed's followers.
    Column("weights", LargeBinary, nullable=False),
)

term_examples = Table(
    "term_examples",
    metadata,
    Column("term", Text, primary_key=True),
    _image_id(primary_key=True, index=True),
    Column("shows_term", Boolean, nullable=False),
)
