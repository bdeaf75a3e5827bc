"""The archive: images, where their files are, taught terms and the change feed."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _required(**kinds: type[sa.types.TypeEngine]) -> list[sa.Column]:  # type: ignore[type-arg]
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _image_id(*, primary_key: bool = False, index: bool = True) -> sa.Column[str]:
    key = sa.ForeignKey("images.id", ondelete="CASCADE")
    return sa.Column("image_id", sa.Text, key, nullable=False, primary_key=primary_key, index=index)


def upgrade() -> None:
    state = op.create_table(
        "archive_state",
        sa.Column("feed_id", sa.Text, primary_key=True),
        sa.Column("live_version", sa.Text),
        *_required(sequence=sa.BigInteger, accepted_captions=sa.BigInteger),
    )
    op.bulk_insert(
        state, [{"feed_id": secrets.token_hex(8), "sequence": 0, "accepted_captions": 0}]
    )
    op.create_table(
        "archive_versions",
        sa.Column("version", sa.Text, primary_key=True),
        *_required(terms=sa.JSON, embedding_space=sa.Text, images=sa.BigInteger),
    )
    op.create_table(
        "images",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("sequence", sa.BigInteger, nullable=False, unique=True),
        *_required(name=sa.Text, width=sa.Integer, height=sa.Integer, size_bytes=sa.BigInteger),
        *_required(added=sa.Double, mission=sa.Text, camera=sa.Text),
        sa.Column("sol", sa.Integer),
        sa.Column("taken", sa.Double),
        *_required(product_id=sa.Text, is_thumbnail=sa.Boolean, frame_id=sa.Text),
        sa.Column("accepted_text", sa.Text),
        sa.Column("accepted_source", sa.Text),
        sa.Column("edited_from", sa.Text),
        sa.Column("accepted_revision", sa.BigInteger),
        sa.Column("version", sa.Text, sa.ForeignKey("archive_versions.version"), nullable=False),
        *_required(caption=sa.Text, unfamiliar=sa.Boolean),
        *_required(uncertainty=sa.Double, claimed_until=sa.Double),
        *_required(term_probabilities=sa.LargeBinary, term_boxes=sa.LargeBinary),
        *_required(embedding=sa.LargeBinary),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_images_backlog", "images", ["version", "claimed_until"])
    for name, columns, rows in [
        ("ix_images_accepted", ["number"], sa.text("accepted_text IS NOT NULL")),
        ("ix_images_to_review", ["uncertainty", "number"], sa.text("accepted_text IS NULL")),
    ]:
        op.create_index(name, "images", columns, sqlite_where=rows, postgresql_where=rows)
    op.create_table(
        "image_files",
        sa.Column("path", sa.LargeBinary, primary_key=True),
        sa.Column("label_path", sa.LargeBinary),
        *_required(size_bytes=sa.BigInteger, modified_ns=sa.BigInteger),
        _image_id(),
    )
    op.create_table(
        "image_uploads",
        _image_id(primary_key=True, index=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("label_name", sa.Text),
    )
    op.create_table(
        "image_names", sa.Column("name", sa.Text, primary_key=True), _image_id(primary_key=True)
    )
    op.create_table(
        "image_removals",
        sa.Column("sequence", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "taught_terms",
        sa.Column("term", sa.Text, primary_key=True),
        *_required(sequence=sa.BigInteger, embedding_space=sa.Text),
        *_required(bias=sa.Double, weights=sa.LargeBinary),
    )
    op.create_table(
        "term_examples",
        sa.Column("term", sa.Text, primary_key=True),
        _image_id(primary_key=True),
        sa.Column("shows_term", sa.Boolean, nullable=False),
    )
