import pytest

from limen.cli.durations import seconds
from limen.runner.results import find_result, parse_result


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


@pytest.mark.parametrize(
    "printed",
    [
        "f = 1e-3\ng = -2\nNote: No .plot lines; no simulations run\n",
        '{"f": 0.001, "g": -2}\nbye',
        "f=9 g=9\nf=0.001 g=-2\nelapsed=3",
        "iter=1 f=9 g=9\niter=2 f=8 g=8\nResult: f=0.001 g=-2\ndone now",
        "iter=1 f=9 g=9\niter=2 f=0.001 g=-2",
        "f=9 g=9\n0.001 -2",
    ],
)
def test_results_are_found_among_notes(printed):
    assert find_result(printed, ["f", "g"]) == {"f": 0.001, "g": -2}


@pytest.mark.parametrize(
    ("printed", "words"),
    [
        ("iter=1 f=400\niter=2 f=351.96\nInterrupted", "a line of progress"),
        ("f=351.96\nf = failed\ndone", "not a number"),
        ("351.96\ndiverged", "not a number"),
        ("", "not a number"),
    ],
)
def test_an_earlier_value_is_not_taken_for_the_result(printed, words):
    with pytest.raises(ValueError, match=words):
        find_result(printed, ["f"])


def test_durations():
    texts = ["90", "1.5h", "01:30:00", "1-00:00:05"]
    assert list(map(seconds, texts)) == [90, 5400, 5400, 86405]
    with pytest.raises(ValueError, match="no duration"):
        seconds("10:00")
