"""Datasets, and a model's name and whether it came as a file."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"
ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("models", sa.Column("name", sa.Text()))
    op.add_column(
        "models", sa.Column("imported", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "datasets",
        sa.Column("id", ID, primary_key=True),
        sa.Column("seen_at", sa.BigInteger(), nullable=False),
        sa.Column("facts", sa.Text()),
    )
    op.create_table(
        "dataset_parts",
        sa.Column("dataset", ID, sa.ForeignKey("datasets.id"), primary_key=True),
        sa.Column("part", sa.Integer(), primary_key=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
