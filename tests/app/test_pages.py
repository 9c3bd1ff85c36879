import re
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from testbed.problems import branin_set, refusal, step
from testbed.service import Service
from tests.support.proxy import behind_prefix

RUNS = Path(__file__).parents[2] / "examples" / "bracket-runs.csv"
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(autouse=True)
def _patience():
    expect.set_options(timeout=60_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_plots(page, count):
    expect(page.locator("figure[aria-busy=false] img:visible")).to_have_count(count)
    assert page.evaluate("Promise.all([...document.images].map((image) => image.decode()))")


def stress(thickness, fillet):
    return {"stress": 9000 / thickness**2 * (1 + 0.55 * (thickness / fillet) ** 0.5)}


def test_from_a_dropped_file_to_a_live_map_behind_a_path_prefix(page, tmp_path):
    with Service(tmp_path) as service, behind_prefix(service.url, "/limen") as url:
        sent = []
        page.on("request", lambda request: sent.append(request.url))
        page.goto(service.link.replace(service.url, url))
        expect(page.get_by_text("Drop a results file here")).to_be_visible()
        page.evaluate(DROP, ["bracket.csv", RUNS.read_text()])
        page.get_by_label("Role of stress").select_option("Output")
        page.get_by_label("Upper bound of fillet").fill("11")
        press(page, "Create the sample set")
        expect(page.locator("#notice")).to_contain_text("no result for stress: 1")
        expect(page.get_by_role("cell", name="2 to 11")).to_be_visible()
        expect_plots(page, 1)
        page.evaluate(DROP, ["bracket.csv", RUNS.read_text()])
        expect(page.get_by_text("Added 0 rows. Skipped 24")).to_be_visible()

        press(page, "Train a model")
        page.get_by_label("thickness").fill("8")
        page.get_by_label("fillet").fill("4")
        press(page, "Predict")
        predicted = page.locator(".answer strong").first.inner_text()
        assert float(predicted) == pytest.approx(stress(8, 4)["stress"], rel=0.03)
        expect_plots(page, 5)
        with page.expect_download() as saved:
            page.evaluate(DROP, ["points.csv", "fillet,thickness\n4,8\n"])
        assert "stress_mean" in saved.value.path().read_text()

        page.get_by_role("link", name="bracket").click()
        page.get_by_label("Threshold").fill("250")
        press(page, "Start a study")
        expect_plots(page, 2)
        study, image = service.client.study("bracket"), page.get_by_alt_text("Map")
        expect(page.locator("#command")).to_contain_text(f"LIMEN_URL={url}\nlimen run {study.id}")
        before = image.get_attribute("src")
        step(study, stress)
        study.ask()
        expect(page.get_by_text(re.compile(r"^26 of \d+ runs"))).to_be_visible()
        expect(page.locator("td .badge")).to_have_text(["running", "completed"])
        expect(image).not_to_have_attribute("src", before)
        press(page, "Pause")
        expect(page.get_by_role("button", name="Resume")).to_be_visible()

        page.get_by_role("link", name="Dashboard").click()
        expect(page.get_by_role("cell", name="stress ≤ 250")).to_be_visible()
        page.goto("about:blank")
    assert all(address.startswith((f"{url}/", "blob:")) for address in sent)


def test_every_kind_of_input_has_a_slider_and_names_stay_text(sqlite_service, page):
    inputs = {
        MARKUP: (0, 1),
        "elements": {"type": "integer", "lower": 1, "upper": 9},
        r"$\no$=": {"lower": 1e-6, "upper": 1, "scale": "log"},
        "alloy": {"categories": [MARKUP, "7075", "a'b\""]},
        "load": {"distribution": {"kind": "normal", "mean": 5, "sd": 1}},
    }
    samples = sqlite_service.client.create_sample_set(MARKUP, inputs, ["f"])
    study = samples.create_study(8, name=MARKUP, initial_size=13)
    failed, *others = study.ask(13, worker=MARKUP).trials
    failed.fail(MARKUP)
    for trial in others:
        trial.tell(trial.x["load"] + trial.x["elements"])

    page.goto(sqlite_service.client.sign_in_link(study))
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect_plots(page, 2)
    page.get_by_label("Up").select_option(r"$\no$=")
    page.get_by_role("slider", name="alloy").fill("2")
    with page.expect_response(lambda reply: "elements%3D9" in reply.url) as answered:
        page.get_by_role("slider", name="elements").fill("8")
    drawn = sqlite_service.http.get(answered.value.url).text
    assert "At elements = 9, alloy = a'b\", load = 5." in drawn
    assert "<img" not in drawn
    assert page.locator("main img:not(figure > img)").count() == 0

    page.goto(f"{sqlite_service.url}/?model={samples.train('kriging').id}")
    press(page, "Predict")
    assert float(page.locator(".answer strong").inner_text()) == pytest.approx(10, abs=1)
    expect_plots(page, 5)


def test_the_shell_is_open_and_its_content_is_not(service):
    samples = branin_set(service.client)
    query = {"set": samples.id}
    assert "branin" not in httpx.get(service.url, params=query, trust_env=False).text
    refusal(httpx.get(f"{service.url}/fragments/page", params=query, trust_env=False), 401)
    for page in (query, {}, {"study": samples.create_study(10).id}):
        assert samples.id in service.http.get("/fragments/page", params=page).text
