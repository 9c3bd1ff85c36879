"""Keep crashes with their sample set, and mark runs of failures"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "crashes",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("sample_set_id", sa.Text(), nullable=False),
        sa.Column("last_row", _INTEGER, nullable=False),
        sa.Column("x", sa.LargeBinary(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["sample_set_id"],
            ["sample_sets.id"],
            name=op.f("fk_crashes_sample_set_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_crashes")),
    )
    op.create_index(op.f("ix_crashes_sample_set_id"), "crashes", ["sample_set_id"])
    op.add_column(
        "sample_sets", sa.Column("crash_changes", _INTEGER, server_default="0", nullable=False)
    )
    op.add_column("trials", sa.Column("lost_after", _INTEGER, nullable=True))

    # The order in which trials reported was not kept, so their numbers stand in for it.
    earlier = "FROM trials AS e WHERE e.study_id = trials.study_id AND e.number < trials.number"
    op.execute(
        f"UPDATE trials SET lost_after = (SELECT count(e.row) {earlier}) "
        "WHERE status IN ('failed', 'abandoned')"
    )
    op.execute(
        "INSERT INTO crashes (id, sample_set_id, last_row, x, reason) "
        "SELECT trials.id, studies.sample_set_id, "
        f"coalesce((SELECT max(e.row) {earlier}), studies.starting_rows), trials.x, "
        "(SELECT max(reason) FROM attempts WHERE trial_id = trials.id AND status = 'failed') "
        "FROM trials JOIN studies ON studies.id = trials.study_id WHERE trials.status = 'failed'"
    )
