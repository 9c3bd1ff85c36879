"""Give each model and study a box of its own, and record changes to a study's question"""

import math
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

from limen_core.problem.distributions import Distribution

revision = "0005"
down_revision = "0004"

_INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_SIDES = "lower", "upper"
_REACH = 6.5  # in standard normal units, as it was when these sets were made


def upgrade() -> None:
    lists = {
        "sample_sets": ["allowed"],
        "models": ["inputs", "allowed", "noticed"],
        "studies": ["inputs", "allowed", "noticed"],
    }
    for table, names in lists.items():
        for name in names:
            op.add_column(table, sa.Column(name, sa.JSON(), nullable=False, server_default="[]"))
    for column in (
        sa.Column("keep_relations", sa.Boolean(), nullable=False, server_default="0"),
        sa.Column("fixed", sa.JSON(), nullable=False, server_default="{}"),
        sa.Column("candidates", sa.JSON()),
        sa.Column("trial_limit", _INTEGER),
        sa.Column("question_changes", _INTEGER, nullable=False, server_default="0"),
    ):
        op.add_column("studies", column)
    op.create_table(
        "edits",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("number", _INTEGER, nullable=False),
        sa.Column("made_at", sa.Double(), nullable=False),
        sa.Column("last_row", _INTEGER, nullable=False),
        sa.Column("before", sa.JSON(), nullable=False),
        sa.Column("after", sa.JSON(), nullable=False),
        sa.Column("estimate", sa.JSON()),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], op.f("fk_edits_study_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("study_id", "number", name=op.f("pk_edits")),
    )
    _copy_boxes(op.get_bind())


def _copy_boxes(connection: sa.Connection) -> None:
    def table(name: str, *more: sa.ColumnClause[Any]) -> sa.TableClause:
        return sa.table(name, sa.column("id"), sa.column("inputs", sa.JSON()), *more)

    sets, models = table("sample_sets"), table("models", sa.column("sample_set_id"))
    studies = table("studies", sa.column("sample_set_id"), sa.column("distributions", sa.JSON()))
    for set_id, stored in connection.execute(sa.select(sets.c.id, sets.c.inputs)).all():
        inputs = _with_inferred_bounds(stored, _uploaded_range(connection, set_id, len(stored)))
        connection.execute(sets.update().where(sets.c.id == set_id).values(inputs=inputs))
        its_models = models.update().where(models.c.sample_set_id == set_id)
        connection.execute(its_models.values(inputs=inputs))
        found = sa.select(studies.c.id, studies.c.distributions)
        for id, laws in connection.execute(found.where(studies.c.sample_set_id == set_id)).all():
            own = [c | {"distribution": laws.get(c["name"], c["distribution"])} for c in inputs]
            connection.execute(studies.update().where(studies.c.id == id).values(inputs=own))


def _uploaded_range(connection: sa.Connection, set_id: str, width: int) -> Any:
    """Of the rows that no study asked for, since a study runs points on the bounds."""
    query = sa.text(
        'SELECT x FROM samples WHERE sample_set_id = :id AND "row" NOT IN ('
        'SELECT trials."row" FROM trials JOIN studies ON studies.id = trials.study_id '
        'WHERE studies.sample_set_id = :id AND trials."row" IS NOT NULL)'
    )
    lowest, highest = np.full(width, np.inf), np.full(width, -np.inf)
    for rows in connection.execute(query, {"id": set_id}).partitions(10_000):
        x = np.frombuffer(b"".join(row.x for row in rows), "<f8").reshape(-1, width)
        lowest, highest = np.minimum(lowest, x.min(axis=0)), np.maximum(highest, x.max(axis=0))
    return np.column_stack([lowest, highest]).tolist()


def _with_inferred_bounds(inputs: list[Any], ranges: list[list[float]]) -> list[Any]:
    """Nothing recorded which bounds were declared, so each stays declared unless it cannot be.

    A file's bounds are all its rows' extremes. So are a factorial design's, but those are round.
    """
    plain = [
        ([column[side] for side in _SIDES], ends)
        for column, ends in zip(inputs, ranges, strict=True)
        if not (column["categories"] or column["distribution"])
    ]
    from_file = all(own == ends for own, ends in plain) and any(
        float(f"{end:.2g}") != end for _, ends in plain for end in ends
    )
    return [column | {"inferred": _inferred(column, from_file)} for column in inputs]


def _inferred(column: dict[str, Any], from_file: bool) -> list[str]:
    if not column["distribution"]:
        return list(_SIDES) if from_file and not column["categories"] else []
    law = dict(column["distribution"])
    reach = Distribution(law.pop("kind"), law).from_normal(np.array([-_REACH, _REACH]))
    ends = zip(_SIDES, reach.tolist(), strict=True)
    return [side for side, end in ends if math.isclose(column[side], law.get(side, end))]
