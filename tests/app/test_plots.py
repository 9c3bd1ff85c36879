from itertools import pairwise
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure

from limen_app.plots import canvas, study_map
from limen_app.plots.labels import distinct
from limen_app.plots.schemas import ModelPlot, StudyPlot, View
from limen_app.storage.database import Database
from limen_core.problem.space import Input
from testbed.problems import design, refusal


def plane(client, dimension):
    """f = a + 2b + 3c + …"""
    names = "abcdefgh"[:dimension]
    samples = client.create_sample_set("plane", dict.fromkeys(names, (0, 1)), ["f"])
    x = design(8 + 2 * dimension, dimension)
    samples.upload(x, x @ np.arange(1, dimension + 1))
    return samples


def words(reply):
    assert reply.headers["content-type"] == "image/svg+xml", reply.text
    return " ".join(ElementTree.fromstring(reply.content).itertext())


@pytest.mark.parametrize("dimension", [1, 2])
def test_every_plot_is_at_a_url(sqlite_service, dimension):
    samples, http = plane(sqlite_service.client, dimension), sqlite_service.http
    model, study = samples.train("ues"), samples.create_study(0.7)
    for owner, plots in ((model, get_args(ModelPlot)), (study, get_args(StudyPlot))):
        for plot in set(plots) - ({"overview"} if dimension == 1 else set()):
            assert words(http.get(f"{owner.path}/plots/{plot}.svg")).strip()
    for question in ({"goal": "maximise"}, {"threshold": [0.2, 0.7]}):
        path = samples.create_study(**question).path
        assert ("Best" in words(http.get(f"{path}/plots/map.svg"))) == ("goal" in question)
        assert ("Best" in words(http.get(f"{path}/plots/history.svg"))) == ("goal" in question)
        assert http.get("/fragments/page", params={"study": path.split("/")[-1]}).is_success
    assert http.get(f"{samples.path}/plots/scatter.png").content.startswith(b"\x89PNG")


def test_the_boundary_is_drawn_where_it_lies_on_the_chosen_slice(service):
    study = plane(service.client, 3).create_study(3)
    study.estimate()
    database, figure = Database(service.database), Figure(layout="constrained")
    study_map.study_map(database, study.id, View(x="c", y="a", at=["b=0.25"]))(figure)
    database.close()
    _, boundary = (part for part in figure.axes[0].collections if isinstance(part, ContourSet))
    c, a = boundary.get_paths()[0].vertices.T
    np.testing.assert_allclose(a + 2 * 0.25 + 3 * c, 3, atol=0.05)


def test_the_map_marks_running_and_failed_runs_and_names_a_bad_view(sqlite_service):
    study, http = plane(sqlite_service.client, 2).create_study(1.5), sqlite_service.http
    path = f"{study.path}/plots/map.svg"
    assert "Running" not in words(http.get(path))
    study.ask(2).trials[0].fail("diverged")
    assert {"Finished", "Running", "Failed"} <= set(words(http.get(path)).split())
    assert "no input 'z'" in refusal(http.get(path, params={"x": "z"}), 422)
    assert "is not a number" in refusal(http.get(path, params={"at": "a=high"}), 422)


def test_the_map_opens_on_the_inputs_that_matter_and_through_the_boundary(sqlite_service):
    """The set is a corner in c, e and g, which no slice through the middle meets."""
    client, http, names = sqlite_service.client, sqlite_service.http, "abcdeigh"
    samples = client.create_sample_set("corner", dict.fromkeys(names, (0, 1)), ["f"])
    x = design(40, 8)
    samples.upload(x, x[:, 2] + x[:, 4] + x[:, 6])
    path = samples.create_study(0.45).path
    drawn = words(http.get(f"{path}/plots/map.svg"))
    assert "Estimated boundary" in drawn
    assert "Estimated boundary" not in words(http.get(f"{path}/plots/map.svg?x=c&y=e"))
    overview = words(http.get(f"{path}/plots/overview.svg?width=340"))
    assert "5 inputs with little effect" in " ".join(overview.split())


@pytest.mark.parametrize(
    "pattern", ["{}_of_the_left_wing_spar_cap" * 2, "wing_" * 9 + "{}" + "_mm" * 20]
)
def test_long_names_stay_apart(pattern):
    names = [pattern.format(number // 5, number % 5) + "x" * (number % 5) for number in range(30)]
    labels = distinct(names, 22)
    assert len(set(labels)) == 30
    assert max(map(len, labels)) <= 22


@pytest.mark.parametrize("width", [300, 1200])
def test_ticks_of_close_values_do_not_touch(width):
    panels = []

    def draw(figure):
        inputs = [Input("a", 101325.001, 101325.009), Input("b", 1e-9, 1, logarithmic=True)] * 2
        panels.extend(canvas.input_panels(figure, inputs, "f"))

    canvas.render(draw, "svg", width)
    for axes in panels:
        labels = axes.get_xticklabels()
        assert len({label.get_text() for label in labels}) == len(labels) > 0
        boxes = [label.get_window_extent() for label in labels]
        assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
