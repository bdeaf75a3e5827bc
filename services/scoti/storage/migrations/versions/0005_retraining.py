"""Retraining rounds, and the history of model versions."""

import sqlalchemy as sa
from alembic import op

from scoti.storage.schema import Serial

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "rounds",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("state", "requested_by", "parent", "version", "step", "reason")
        ),
        sa.Column("accepted_captions", sa.BigInteger, nullable=False),
        sa.Column("step_done", sa.Double, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("verdict", sa.Text),
        sa.Column("start_time", sa.Double, nullable=False),
        sa.Column("end_time", sa.Double),
    )
    op.create_table(
        "version_events",
        sa.Column("number", Serial, primary_key=True),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("kind", "version", "replaced", "actor")
        ),
        sa.Column("time", sa.Double, nullable=False),
    )
