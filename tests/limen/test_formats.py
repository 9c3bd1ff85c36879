"""The stored row is exactly what the solver was given."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limen import LimenError
from limen.runner.templates import Placeholders, Template


def number(lower, upper, type="continuous", scale="linear"):
    fields = {"lower": lower, "upper": upper, "type": type, "scale": scale}
    return {"name": "T", "categories": None, **fields}


ALLOY = {"name": "T", "categories": ["tin", "brass"]}


def filled(column, text, value):
    placeholders = Placeholders([column], [text])
    x = placeholders.settle({"T": value})
    return placeholders.fill(text, x), x["T"]


@pytest.mark.parametrize(
    ("column", "text", "value", "written", "stored"),
    [
        (number(1e-5, 2e-5), "{T:.6g}", 1.107865293036949e-05, "1.10787e-05", 1.10787e-05),
        (number(0, 9), "{T:.3g} {T:.6f} {T}", 1.23456789, "1.23 1.230000 1.23", 1.23),
        (number(0, 0.99996), "{T:.3f}", 0.99996, "0.999", 0.999),
        (number(-1, 1), "{T:.2f}", -0.001, "0.00", 0.0),
        (number(-2e-5, 2e-5), "|{T:10}|", -1.107865293e-05, "|-1.108e-05|", -1.108e-05),
        (number(0, 2000), "|{T:7.3f}|{T:1.3f}", 1234.5678, "|1234.57|1234.570", 1234.57),
        (number(1, 999, "integer"), "{T:05d} {T:.1f}", 125, "00125 125.0", 125),
        (ALLOY, "|{T:<6}|", "tin", "|tin   |", "tin"),
        (number(0, 9), "${T:-1} {T: 1} {U:.3f} {T}", 1.5, "${T:-1} {T: 1} {U:.3f} 1.5", 1.5),
    ],
)
def test_what_is_written_and_stored(column, text, value, written, stored):
    assert filled(column, text, value) == (written, stored)


@given(
    st.floats(0.123456, 98.7654),
    st.lists(st.sampled_from([".2g", ".5g", ".2f", ".3e", "6", "8.5f", "+.4E"]), min_size=1),
)
def test_every_place_holds_the_same_value_within_the_bounds(value, formats):
    column = number(0.123456, 98.7654, scale="log")
    written, stored = filled(column, " ".join(f"{{T:{each}}}" for each in formats), value)
    assert set(map(float, written.split())) == {stored}
    assert 0.123456 <= stored <= 98.7654
    assert stored == pytest.approx(value, rel=0.1)


@pytest.mark.parametrize(
    ("column", "text", "words"),
    [
        (number(1e-5, 2e-5), "{T:.3f}", "would become 0.0"),
        (number(1e-6, 1, scale="log"), "{T:.4f}", "would become 0.0"),
        (number(0, 1), "{T:.0f}", "more digits"),
        (number(0, 1e9), "{T:6.1f}", "does not fit in 6"),
        (number(0, 1), "{T:d}", "cannot write T"),
        (number(0, 1), "{T:%g}", "has no format"),
        (number(0, 1e6), "{T:,.2f}", "has no format"),
        (ALLOY, "{T:.3s}", "would change it"),
    ],
)
def test_a_format_that_would_spoil_values_is_refused_at_the_start(column, text, words):
    with pytest.raises(LimenError, match=words):
        Placeholders([column], [text])


def test_a_template_in_utf16_stays_so(tmp_path):
    (tmp_path / "deck.template").write_text("µ={T:.1f}", "utf-16")
    template = Template.read(tmp_path / "deck.template")
    template.write(tmp_path, filled(number(0, 9), template.text, 1.23)[0])
    assert (tmp_path / "deck").read_text("utf-16") == "µ=1.2"


def test_rows_and_failed_trials_hold_the_rounded_point(site):
    study = site.study(4)
    (site.folder / "deck.template").write_text("{a:.1f} {b:.2g}")
    site.run(study, "[[ {a} != -* ]] && echo {a}", "--template", "deck.template", "--parallel", 2)
    trials, folders = study.trials(), sorted(site.folder.glob("limen-runs/*/0*"))
    assert {trial.info["status"] for trial in trials} == {"completed", "failed"}
    for trial, folder in zip(trials, folders, strict=True):
        assert list(trial.x.values()) == list(map(float, (folder / "deck").read_text().split()))
        assert trial.x == json.loads((folder / "inputs.json").read_text())
    rows = site.service.client.sample_set(study.info["sample_set_id"]).samples()
    assert rows
    assert all(row["x"]["a"] == row["y"]["f"] for row in rows)


def test_a_point_that_was_rounded_by_hand_is_told_with_its_result(site):
    study = site.study(2)
    first, second = study.ask(2).trials
    first.tell(7.25, x={"a": 1.5, "b": 2})
    site.service.command("tell", second.id, "7.25", "--at", '{"a": 2.5, "b": 3}')
    assert [trial.x for trial in study.trials()] == [{"a": 1.5, "b": 2}, {"a": 2.5, "b": 3}]
