"""Let a study ask about designs under uncertainty"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("studies", sa.Column("robust", sa.JSON(none_as_null=True)))
