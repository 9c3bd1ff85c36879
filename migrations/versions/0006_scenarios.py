"""Keep tables of scenarios, and their records"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "scenarios",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("names", sa.JSON(), nullable=False),
        sa.Column("length", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("coordinates", sa.JSON(), nullable=False),
        sa.Column("explained", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_scenarios")),
    )
    op.create_table(
        "records",
        sa.Column("scenarios_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["scenarios_id"],
            ["scenarios.id"],
            name=op.f("fk_records_scenarios_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("scenarios_id", "name", name=op.f("pk_records")),
    )
