"""Each control and message of the pages, one at a time."""

from io import BytesIO

import httpx
import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from testbed.problems import UNIT_SQUARE, branin_set, design, refusal
from tests.support.browsing import drop, expect_plots, fill, follow, press, sees, unfold

MARKUP = "<img src=x onerror=alert(1)>"


def test_rows_are_sorted_filtered_and_paged_in_the_address(page, client, visit):
    samples = client.create_sample_set("rows", UNIT_SQUARE, ["f"])
    samples.upload(design(45), list(range(45, 0, -1)))
    visit(samples)
    first = page.locator("#rows td").first
    for link, row in (("Last", 41), ("Previous", 21), ("f", 45), ("Next", 25), ("f", 1)):
        follow(page.locator("#rows"), link if link != "f" or row == 45 else "f ↑")
        expect(first).to_have_text(str(row))
    page.get_by_label("Column to filter").select_option("f")
    page.get_by_label("Comparison").select_option("<=")
    page.get_by_label("Value to compare with").fill("3")
    press(page, "Filter")
    expect(first).to_have_text("43")
    page.reload()
    expect(page.locator("#rows tr[id]")).to_have_count(3)
    expect_plots(page, 1)  # which would otherwise move the button under the mouse
    page.get_by_role("button", name="Exclude").first.dblclick(delay=300)
    follow(page, "Excluded")
    press(page, "Restore")
    sees(page, "No rows match.")
    page.go_back()
    expect(page.locator("#rows tr[id]")).to_have_count(3)


def test_each_creation_happens_once_under_its_own_name(page, client, visit):
    samples = client.create_sample_set("once", UNIT_SQUARE, "f")
    samples.upload(design(44), design(44).sum(axis=1))
    visit(samples)

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/v1/studies", lose_the_reply, times=1)
    fill(page, {"Threshold": 1, "New runs": 20})
    press(page, "Start a study")
    sees(page, "This may not have been saved.")
    expect(page.locator("#studies")).to_be_visible()
    press(page, "Start a study")
    sees(page, "0 of 20 new runs")
    page.go_back()
    fill(page, {"Threshold": 1})
    press(page, "Start a study")
    expect(page.get_by_role("heading", level=1)).to_have_text("once-2")
    assert sum(study.info["sample_set_id"] == samples.id for study in client.studies()) == 2

    press(page, "Rename")
    fill(page, {"New name": "once"})
    press(page, "Save the name")
    sees(page, "already named")
    press(page, "Cancel")
    press(page, "Delete")
    press(page, "Delete the study")
    sees(page, "Deleted the study once-2.")
    press(page, "Delete")
    sees(page.get_by_role("dialog"), "the study once")


def test_typed_results_stay_with_their_trials(page, client, visit):
    study = branin_set(client).create_study(10).pause()
    visit(study)
    page.get_by_role("button", name="Resume").dblclick(delay=400)
    page.get_by_label("How many points").fill("4")
    press(page, "Get the next points")
    first, second, third, fourth = (page.get_by_role("group", name=f"Trial {n}") for n in "1234")
    fill(second, {"f": "1,234", "How it went": "moved", "a": 0.25})
    study.trials()[0].tell(5)  # from elsewhere
    expect(first).to_have_count(0)
    fill(third, {"How it went": "failed", "Why it failed": "the rig broke"})
    fill(fourth, {"How it went": "released"})
    press(page, "Save the results")
    sees(page, "write 1,234 with a point")
    fill(second, {"f": "1.234"})
    press(page, "Save the results")
    sees(page, "Saved trial 2, 3, 4.")
    _, moved, failed, waiting = (trial.info for trial in study.trials())
    assert (moved["y"], moved["x"]["a"]) == ({"f": 1.234}, 0.25)
    assert (failed["reason"], waiting["status"]) == ("the rig broke", "waiting")


def test_the_worst_output_speaks_first_and_extrapolation_is_counted(page, client, visit):
    samples = client.create_sample_set("two", UNIT_SQUARE, ["fine", "noise"])
    x = design(20)
    samples.upload(x, [[a + b, number * 7 % 10] for number, (a, b) in enumerate(x)])
    visit(samples.train("kriging"))
    expect(page.locator("#verdicts .notice").first).to_contain_text("noise: This model is too poor")
    press(page, "Predict")
    sees(page, "Do not rely on the prediction of noise")
    with page.expect_download() as saved:
        drop(page, "points.csv", "b,a\n0.5,0.5\n3,0.5\n0.5,-2\n")
    assert "fine_mean" in saved.value.path().read_text()
    expect(page.get_by_text("3 points. 2 of them lie outside")).to_be_in_viewport()
    unfold(page, "What the model is made of")
    expect_plots(page, 4)
    samples.upload([[0.5, 0.5]], [[1, 1]])
    sees(page, "1 row added")


def test_a_set_shows_its_declarations_and_forgets_a_crash(page, client, visit):
    samples = client.create_sample_set("crashing", UNIT_SQUARE, [{"name": "f", "scale": "log"}])
    samples.create_study(1).ask().trials[0].fail("no licence")
    visit(samples)
    sees(page.locator("#columns"), "on a log scale")
    sees(page.locator("#crashes"), "no licence")
    press(page, "Forget")
    expect(page.locator("#crashes")).to_have_count(0)
    assert not samples.crashes()


def test_a_file_with_no_header_is_read_and_added_to(page, sqlite_service):
    page.goto(sqlite_service.link)
    drop(page, "bare.txt", "".join(f"{a} {b} {a + b}\n" for a, b in design(8)))
    fill(page, {"Column names": "a, b, sum"})
    press(page, "Read it again")
    expect(page.get_by_label("Role of sum")).to_have_value("outputs")
    press(page, "Create the sample set")
    sees(page, "Added 8 rows.")
    drop(page, "more.txt", "0.5 0.5 1\n0.4 0.4 0.8\n")
    expect(page.locator("#drop .notice.bad")).to_be_in_viewport()
    fill(page, {"Column names, if it has no header": "a, b, sum"})
    press(page, "Try again")
    sees(page, "Added 2 rows.")


def test_one_of_a_workbook_s_tables_is_chosen(page, sqlite_service):
    book = Workbook()
    for sheet, output in ((book.active, "lift"), (book.create_sheet("second"), "drag")):
        for row in [["a", "b", output], *([a, b, a * b] for a, b in design(8).tolist())]:
            sheet.append(row)
    book.save(content := BytesIO())
    page.goto(sqlite_service.link)
    drop(page, "book.xlsx", content.getvalue())
    fill(page, {"Sheet": "second"})
    expect(page.get_by_label("Role of drag")).to_be_visible()
    press(page, "Create the sample set")
    sees(page, "drag against each input")


def test_a_read_only_link_has_no_controls_and_both_sign_out(page, client, visit):
    visit(branin_set(client).create_study(10))
    press(page, "Share")
    press(page, "Make a read-only link")
    expect(link := page.locator("#link")).to_contain_text("#code=")
    (reader := page.context.new_page()).goto(link.inner_text())
    sees(reader, "Read-only")
    press(reader, "Check")
    sees(reader, "certain of that")
    buttons = reader.locator("main button:visible").all_inner_texts()
    assert set(buttons) <= {"PNG", "SVG", "Check", "Report"}
    press(reader, "Sign out")
    sees(reader, "Start with no file")  # this browser is also the owner's
    press(reader, "Sign out")
    sees(reader, "You are not signed in.")
    expect(page.locator("main")).to_be_empty()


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
    expect_plots(page, 3)
    page.get_by_label("Across").select_option(MARKUP)
    page.get_by_label("Up").select_option(r"$\no$=")
    page.get_by_role("slider", name="alloy").fill("2")
    page.get_by_role("slider", name="elements").fill("8")
    follow(page, "Failed")
    with page.expect_response(lambda reply: "map.svg" in reply.url) as answered:
        page.reload()
    drawn = sqlite_service.http.get(answered.value.url).text
    assert "At elements = 9, alloy = a'b\", load = " in drawn
    assert "<img" not in drawn
    assert page.locator("main img:not(figure > img)").count() == 0

    page.goto(f"{sqlite_service.url}/?model={samples.train('kriging').id}")
    press(page, "Predict")
    assert float(page.locator(".answer strong").inner_text()) == pytest.approx(10, abs=1)
    expect_plots(page, 3)


def test_the_shell_is_open_and_its_content_is_not(service):
    samples = branin_set(service.client)
    query = {"set": samples.id}
    assert "branin" not in httpx.get(service.url, params=query, trust_env=False).text
    refusal(httpx.get(f"{service.url}/fragments/page", params=query, trust_env=False), 401)
    for page in (query, {}, {"study": samples.create_study(10).id}):
        assert samples.id in service.http.get("/fragments/page", params=page).text
