"""The main journey again, in a second engine."""

import shutil

import pytest

from testbed.service import eventually
from tests.conftest import need
from tests.support import firefox
from tests.support.browsing import slipped_table, stress
from tests.support.proxy import behind_prefix


def button(name):
    return f"//button[.='{name}']"


def field(label, within=""):
    return f"{within}//label[span='{label}']/input"


def test_a_bad_table_is_cleaned_retrained_and_studied(sqlite_service, tmp_path):
    service = sqlite_service
    need("Firefox", program := shutil.which("firefox") or shutil.which("firefox-esr"))
    (file := tmp_path / "gecko.csv").write_text(slipped_table())
    with behind_prefix(service.url, "/limen") as url, firefox.started(program, tmp_path) as browser:
        browser.goto(service.link.replace(service.url, url))
        browser.choose_file(file)
        browser.click(button("Create the sample set"))
        browser.click(button("Train a model"))
        browser.click("//a[.='Row 21']")
        browser.click(f"//tr[contains(@class, 'sought')]{button('Exclude')}")
        assert "Excluded row 21." in browser.text("//*[@id='notice']")
        browser.click("//*[@id='models']//a")
        browser.click(button("Train again"))
        assert browser.text("//p[contains(., 'This model predicts well')]")
        browser.type(field("thickness"), "8")
        browser.type(field("fillet"), "7")
        browser.click(button("Predict"))
        predicted = browser.text("//*[contains(@class, 'answer')]//strong")
        assert float(predicted) == pytest.approx(stress(8, 7), rel=0.01)

        browser.click("//header//a[.='gecko']")
        browser.type(field("Threshold"), "220")
        browser.click(button("Start a study"))
        assert browser.text("//figure[.//h2='Map'][img[not(@hidden)]]")
        browser.click(button("Get the next points"))
        x = [float(browser.text(f"//*[@id='results']//div[{at}]/dd")) for at in (1, 2)]
        browser.type(field("stress", "//*[@id='results']"), f"{stress(*x):.4f}")
        browser.click(button("Save the results"))
        eventually(lambda: "1 finished" in browser.text("//*[@id='budget']"))
        assert not browser.faults
