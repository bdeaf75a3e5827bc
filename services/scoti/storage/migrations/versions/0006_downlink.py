"""Tables for the ground's and the rover's ends of the downlink."""

import sqlalchemy as sa
from alembic import op

from scoti.storage.schema import Serial

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    _ground()
    _rover()


def _ground() -> None:
    op.create_table(
        "downlink_images",
        sa.Column("key", Serial, nullable=False),
        sa.Column("number", sa.BigInteger),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("bits", sa.BigInteger, nullable=False),
        sa.Column("caption", sa.Text, nullable=False),
        sa.Column("requested", sa.Boolean, nullable=False),
        sa.Column("received_bits", sa.BigInteger, nullable=False),
        sa.Column("wanted", sa.Boolean, nullable=False),
        sa.Column("rank", sa.Integer, nullable=False),
        sa.Column("cause", sa.Integer, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("checksum", sa.Text),
        sa.Column("label_name", sa.Text),
        sa.Column("label_bytes", sa.BigInteger),
        sa.Column("arrival", sa.BigInteger, nullable=False),
        sa.Column("pass_number", sa.BigInteger),
        sa.Column("to_confirm", sa.Boolean, nullable=False),
        sa.Column("to_archive", sa.Boolean, nullable=False),
        sa.Column("image_id", sa.Text),
        sa.Column("thumbnail", sa.LargeBinary),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_downlink_images")),
        sa.UniqueConstraint("number", name=op.f("uq_downlink_images_number")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_downlink_images_name"), "downlink_images", ["name"])
    op.create_index("ix_downlink_images_order", "downlink_images", ["arrival", "rank", "key"])
    op.create_index(op.f("ix_downlink_images_to_archive"), "downlink_images", ["to_archive"])
    op.create_index(op.f("ix_downlink_images_to_confirm"), "downlink_images", ["to_confirm"])
    op.create_index(op.f("ix_downlink_images_wanted"), "downlink_images", ["wanted"])
    op.create_table(
        "downlink_known_captions",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("caption", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_downlink_known_captions")),
    )
    op.create_table(
        "downlink_link",
        sa.Column("row", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("rover", sa.LargeBinary, nullable=False),
        sa.Column("captions_through", sa.BigInteger, nullable=False),
        sa.Column("thumbnails_through", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("row", name=op.f("pk_downlink_link")),
    )
    op.create_table(
        "downlink_passes",
        sa.Column("number", Serial, nullable=False),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("started", sa.Double, nullable=False),
        sa.Column("budget", sa.BigInteger, nullable=False),
        sa.Column("novelty", sa.Double, nullable=False),
        sa.Column("ranker", sa.Text, nullable=False),
        sa.Column("caption_bits", sa.BigInteger, nullable=False),
        sa.Column("thumbnail_bits", sa.BigInteger, nullable=False),
        sa.Column("image_bits", sa.BigInteger, nullable=False),
        sa.Column("unasked_bits", sa.BigInteger, nullable=False),
        sa.Column("captions", sa.Integer, nullable=False),
        sa.Column("images", sa.Integer, nullable=False),
        sa.Column("cut_wanted", sa.Boolean, nullable=False),
        sa.Column("complete", sa.Boolean),
        sa.Column("notes", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_downlink_passes")),
    )
    op.create_table(
        "downlink_tasks",
        sa.Column("id", Serial, nullable=False),
        sa.Column("request_id", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("weight", sa.Double, nullable=False),
        sa.Column("quota", sa.Integer),
        sa.Column("expires", sa.Double),
        sa.Column("cancelled", sa.Boolean, nullable=False),
        sa.Column("delivered", sa.Integer, nullable=False),
        sa.Column("matches_waiting", sa.BigInteger),
        sa.Column("notes", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_downlink_tasks")),
        sa.UniqueConstraint("request_id", name=op.f("uq_downlink_tasks_request_id")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "downlink_pieces",
        sa.Column("image_key", sa.BigInteger, nullable=False),
        sa.Column("start", sa.BigInteger, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["image_key"],
            ["downlink_images.key"],
            name=op.f("fk_downlink_pieces_image_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("image_key", "start", name=op.f("pk_downlink_pieces")),
    )
    op.create_table(
        "downlink_results",
        sa.Column("image_key", sa.BigInteger, nullable=False),
        sa.Column("task_id", sa.BigInteger, nullable=False),
        sa.Column("arrival", sa.BigInteger, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(
            ["image_key"],
            ["downlink_images.key"],
            name=op.f("fk_downlink_results_image_key"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["task_id"],
            ["downlink_tasks.id"],
            name=op.f("fk_downlink_results_task_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("image_key", "task_id", name=op.f("pk_downlink_results")),
    )
    op.create_index("ix_downlink_results_order", "downlink_results", ["task_id", "arrival"])


def _rover() -> None:
    op.create_table(
        "rover_camera_files",
        sa.Column("stamp", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("stamp", name=op.f("pk_rover_camera_files")),
    )
    op.create_table(
        "rover_details",
        sa.Column("number", sa.BigInteger, autoincrement=False, nullable=False),
        sa.Column("thumbnail", sa.LargeBinary, nullable=False),
        sa.Column("embedding", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_rover_details")),
    )
    op.create_table(
        "rover_images",
        sa.Column("number", sa.BigInteger, autoincrement=False, nullable=False),
        sa.Column("checksum", sa.Text, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("delivered", sa.BigInteger, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("label_name", sa.Text, nullable=False),
        sa.Column("label_bytes", sa.BigInteger, nullable=False),
        sa.Column("bits", sa.BigInteger, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("caption", sa.Text, nullable=False),
        sa.Column("flaw", sa.Text, nullable=False),
        sa.Column("mission", sa.Text, nullable=False),
        sa.Column("camera", sa.Text, nullable=False),
        sa.Column("sol", sa.Integer),
        sa.Column("is_thumbnail", sa.Boolean, nullable=False),
        sa.Column("frame_id", sa.Text, nullable=False),
        sa.Column("probabilities", sa.LargeBinary, nullable=False),
        sa.Column("signature", sa.LargeBinary, nullable=False),
        sa.Column("speckle", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_rover_images")),
        sa.UniqueConstraint("checksum", name=op.f("uq_rover_images_checksum")),
        sa.UniqueConstraint("sequence", name=op.f("uq_rover_images_sequence")),
    )
    op.create_index("ix_rover_images_queue", "rover_images", ["delivered", "version"])
    op.create_table(
        "rover_state",
        sa.Column("row", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("images", sa.BigInteger, nullable=False),
        sa.Column("waiting_images", sa.BigInteger, nullable=False),
        sa.Column("waiting_bits", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("row", name=op.f("pk_rover_state")),
    )
    op.create_table(
        "rover_versions",
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("terms", sa.JSON, nullable=False),
        sa.Column("embedding_space", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("version", name=op.f("pk_rover_versions")),
    )
