"""A scorecard's record names its parts of a shared phrasebook."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("decisions", sa.Column("parts", sa.Text()))
