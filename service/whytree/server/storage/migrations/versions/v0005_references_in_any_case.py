"""References are indexed in lower case, so that a person can find one however they type it."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    present = sa.text("reference IS NOT NULL")
    op.drop_index("decisions_by_reference")
    op.create_index(
        "decisions_by_reference",
        "decisions",
        [sa.text("lower(reference)"), "id"],
        sqlite_where=present,
        postgresql_where=present,
    )
