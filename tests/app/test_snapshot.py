import numpy as np

from limen_app.sample_sets.columns import InputColumn
from limen_app.sample_sets.rows import Rows
from limen_app.studies.question import Question
from limen_app.studies.snapshot import Snapshot, Verdict
from limen_core.progress import ignore
from testbed.problems import design


def test_a_stop_that_too_few_rows_support_is_forgotten_by_an_ask_that_only_fills_space():
    question = Question(
        inputs=[InputColumn(name=name, lower=0, upper=1).model_dump() for name in "ab"],
        output_names=["f"],
        goal="threshold",
        comparisons=[{"output": "f", "threshold": 0.5, "side": "below"}],
        combine="all",
        failure_side="unknown",
        distributions={},
        correlation=None,
        criterion="sur_bichon",
        precision=0.1,
        robust=None,
        confidence=0.95,
        seed=0,
        initial_size=10,
        starting_rows=0,
    )
    x = design(2)
    rows = Rows(np.array([1, 2]), x, x[:, :1], np.full((2, 1), np.nan))
    snapshot = Snapshot(
        question, 30, rows, x[:0], x[:0], None, 28, handed_out=30, demand=1, judge=True
    )
    verdict, plan = snapshot.compute(ignore)
    assert verdict == Verdict(since=None, enough=False)
    assert len(plan.points) == 1
