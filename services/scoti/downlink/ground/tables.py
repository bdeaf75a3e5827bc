"""The ground's tables."""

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
)

from scoti.storage.schema import Serial, metadata

# The place of a waiting image that the rover's last report did not name.
UNRANKED = 2**30

# One row, from the first contact on.
link = Table(
    "downlink_link",
    metadata,
    Column("row", Integer, primary_key=True, autoincrement=False),
    # The rover's last word about itself, as a Rover message.
    Column("rover", LargeBinary, nullable=False),
    Column("captions_through", BigInteger, nullable=False),
    Column("thumbnails_through", BigInteger, nullable=False),
)

tasks = Table(
    "downlink_tasks",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("request_id", Text, nullable=False, unique=True),
    Column("owner", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("text", Text, nullable=False),
    Column("weight", Double, nullable=False),
    Column("quota", Integer),
    Column("expires", Double),
    Column("cancelled", Boolean, nullable=False),
    Column("delivered", Integer, nullable=False),
    Column("matches_waiting", BigInteger),
    Column("notes", JSON, nullable=False),
    sqlite_autoincrement=True,
)

passes = Table(
    "downlink_passes",
    metadata,
    Column("number", Serial, primary_key=True),
    # Who runs it. A pass that has not ended is cut once that claim is gone.
    Column("holder", Text, nullable=False),
    Column("started", Double, nullable=False),
    Column("budget", BigInteger, nullable=False),
    Column("novelty", Double, nullable=False),
    Column("ranker", Text, nullable=False),
    Column("caption_bits", BigInteger, nullable=False, default=0),
    Column("thumbnail_bits", BigInteger, nullable=False, default=0),
    Column("image_bits", BigInteger, nullable=False, default=0),
    # Of the image bits, those that were neither asked for nor a match.
    Column("unasked_bits", BigInteger, nullable=False, default=0),
    Column("captions", Integer, nullable=False, default=0),
    Column("images", Integer, nullable=False, default=0),
    Column("cut_wanted", Boolean, nullable=False, default=False),
    # Null until it ends.
    Column("complete", Boolean),
    Column("notes", JSON, nullable=False),
)

images = Table(
    "downlink_images",
    metadata,
    Column("key", Serial, primary_key=True),
    # The present rover's number for it. Null for what an earlier rover delivered.
    Column("number", BigInteger, unique=True),
    Column("name", Text, nullable=False, index=True),
    Column("bits", BigInteger, nullable=False),
    Column("caption", Text, nullable=False),
    Column("requested", Boolean, nullable=False, default=False),
    Column("received_bits", BigInteger, nullable=False, default=0),
    # Requested or begun, and not yet delivered.
    Column("wanted", Boolean, nullable=False, default=False, index=True),
    Column("rank", Integer, nullable=False, default=UNRANKED),
    Column("cause", Integer, nullable=False, default=0),
    Column("reason", Text, nullable=False, default=""),
    Column("checksum", Text),
    Column("label_name", Text),
    Column("label_bytes", BigInteger),
    # 0 while it waits, then its place in the order of delivery.
    Column("arrival", BigInteger, nullable=False, default=0),
    Column("pass_number", BigInteger),
    # Delivered, but the rover has not been told, or the archive does not have it yet.
    Column("to_confirm", Boolean, nullable=False, default=False, index=True),
    Column("to_archive", Boolean, nullable=False, default=False, index=True),
    Column("image_id", Text),
    Column("thumbnail", LargeBinary),
    Index("ix_downlink_images_order", "arrival", "rank", "key"),
    sqlite_autoincrement=True,
)


def _image_key() -> Column[int]:
    key = ForeignKey(images.c.key, ondelete="CASCADE")
    return Column("image_key", BigInteger, key, primary_key=True)


# What has come down of an image. It is kept until the archive has the whole.
pieces = Table(
    "downlink_pieces",
    metadata,
    _image_key(),
    Column("start", BigInteger, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

results = Table(
    "downlink_results",
    metadata,
    _image_key(),
    Column("task_id", BigInteger, ForeignKey(tasks.c.id, ondelete="CASCADE"), primary_key=True),
    Column("arrival", BigInteger, nullable=False),
    Column("score", Double, nullable=False),
    Index("ix_downlink_results_order", "task_id", "arrival"),
)

# What a simulation's images truly show, where that is known. The rover is never told.
known_captions = Table(
    "downlink_known_captions",
    metadata,
    Column("name", Text, primary_key=True),
    Column("caption", Text, nullable=False),
)
