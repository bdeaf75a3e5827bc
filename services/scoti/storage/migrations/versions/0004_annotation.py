"""Tables for annotation."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "reviews",
        sa.Column("image_id", sa.Text, primary_key=True),
        *_texts("text", "source", "edited_from"),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("unsent", sa.Boolean, nullable=False, index=True),
        sa.Column("undecided", sa.Boolean, nullable=False),
        sa.Column("lease_holder", sa.Text, index=True),
        sa.Column("lease_query", sa.Text),
        sa.Column("lease_expires", sa.Double, nullable=False),
        sa.Index("ix_reviews_undecided_image_id", "undecided", "image_id"),
    )
    op.create_table(
        "proposals",
        sa.Column("number", serial, primary_key=True),
        sa.Column("image_id", sa.Text, nullable=False, index=True),
        *_texts("text", "source", "edited_from", "author"),
    )
    op.create_table(
        "imported_captions",
        sa.Column("image_id", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        *_texts("text", "source", "edited_from", "author"),
    )
    op.create_table(
        "votes",
        sa.Column("image_id", sa.Text, primary_key=True),
        sa.Column("voter", sa.Text, primary_key=True),
        *_texts("text"),
        sa.Column("by_expert", sa.Boolean, nullable=False),
    )
    op.create_table(
        "review_skips",
        sa.Column("reviewer", sa.Text, primary_key=True),
        sa.Column("image_id", sa.Text, primary_key=True),
        sa.Column("expires", sa.Double, nullable=False),
    )
    op.create_table(
        "review_events",
        sa.Column("number", serial, primary_key=True),
        *_texts("image_id", "actor", "action", "text"),
        sa.Column("time", sa.Double, nullable=False),
        sa.Index("ix_review_events_image_id_number", "image_id", "number"),
    )
    op.create_table(
        "saved_searches",
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        *_texts("query"),
        sa.Column("seen_number", sa.BigInteger, nullable=False),
        sa.Column("seen_time", sa.Double, nullable=False),
    )


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]
