"""Record when a stop was judged, and let an attempt outlive its ask"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    with op.batch_alter_table("attempts") as batch_op:
        batch_op.alter_column("ask_id", existing_type=sa.Text(), nullable=True)
    op.add_column(
        "studies",
        sa.Column("precise_revision", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
    )
    # A stop stands, unless a row of its set has been excluded. Then a worker judges it again.
    op.execute(
        "UPDATE studies SET precise_revision = failure_changes + ("
        "SELECT row_count FROM sample_sets "
        "WHERE sample_sets.id = studies.sample_set_id AND exclusion_changes = 0"
        ") WHERE precise_enough"
    )
    # A failed analysis is no longer tried again for each poll, so give each one more try.
    op.execute("UPDATE analyses SET revision = -1 WHERE error IS NOT NULL")
