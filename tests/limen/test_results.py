import pytest

from limen.cli.durations import seconds
from limen.runner.results import parse_result


@pytest.mark.parametrize(
    "text",
    [
        "0.001 -2",
        " 1.0D-03,\t-2.0 ",
        "[0.001, -2]",
        '{"g": -2, "f": 0.001, "status": "converged"}',
        "step=40 f=1e-3, g = -2",
        "f=0.001,g=-2",
    ],
)
def test_results_in_the_forms_that_programs_print(text):
    assert parse_result(text, ["f", "g"]) == {"f": 0.001, "g": -2}


@pytest.mark.parametrize("text", ["", "done", "1 2", "7,2", "f=7,2", "g=1", '{"f": true}', "1_0"])
def test_nothing_else_is_taken_for_a_result(text):
    with pytest.raises(ValueError, match=r"expected values for f|not a number"):
        parse_result(text, ["f"])


def test_durations():
    texts = ["90", "1.5h", "01:30:00", "1-00:00:05"]
    assert list(map(seconds, texts)) == [90, 5400, 5400, 86405]
    with pytest.raises(ValueError, match="no duration"):
        seconds("10:00")
