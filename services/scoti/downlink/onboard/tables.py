"""The rover's tables, which lie in its own database."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text

from scoti.storage.schema import metadata

# One row. Every change locks it first.
state = Table(
    "rover_state",
    metadata,
    Column("row", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("sequence", BigInteger, nullable=False),
    Column("images", BigInteger, nullable=False),
    Column("waiting_images", BigInteger, nullable=False),
    Column("waiting_bits", BigInteger, nullable=False),
)

versions = Table(
    "rover_versions",
    metadata,
    Column("version", Text, primary_key=True),
    Column("terms", JSON, nullable=False),
    Column("embedding_space", Text, nullable=False),
)

images = Table(
    "rover_images",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("checksum", Text, nullable=False, unique=True),
    # Rises whenever the ground should be told its caption.
    Column("sequence", BigInteger, nullable=False, unique=True),
    # 0 while it waits, then its place in the order of delivery.
    Column("delivered", BigInteger, nullable=False),
    Column("name", Text, nullable=False),
    Column("label_name", Text, nullable=False),
    Column("label_bytes", BigInteger, nullable=False),
    # With the label's.
    Column("bits", BigInteger, nullable=False),
    Column("version", Text, nullable=False),
    Column("caption", Text, nullable=False),
    Column("flaw", Text, nullable=False),
    Column("mission", Text, nullable=False),
    Column("camera", Text, nullable=False),
    Column("sol", Integer),
    Column("is_thumbnail", Boolean, nullable=False),
    Column("frame_id", Text, nullable=False),
    Column("probabilities", LargeBinary, nullable=False),
    Column("signature", LargeBinary, nullable=False),
    Column("speckle", LargeBinary, nullable=False),
    Index("ix_rover_images_queue", "delivered", "version"),
)

# Apart, because planning reads every waiting image and seldom needs these.
details = Table(
    "rover_details",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("thumbnail", LargeBinary, nullable=False),
    Column("embedding", LargeBinary, nullable=False),
)

# A hash of the path, size and time of each camera file that has been taken in.
camera_files = Table("rover_camera_files", metadata, Column("stamp", Text, primary_key=True))
