"""What a person does on a page."""

import re

from playwright.sync_api import expect

from testbed.problems import design

expect.set_options(timeout=180_000)  # a history is worked out one step at a time

_DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def stress(thickness, fillet):
    return 9000 / thickness**2 * (1 + 0.55 * (thickness / fillet) ** 0.5)


def slipped_table():
    """Row 21's result has lost its decimal point."""
    rows = [[*x, stress(*x)] for x in (6 + design(30) * 4).round(3).tolist()]
    rows[20][2] *= 10
    return "\n".join(["thickness,fillet,stress", *(",".join(map(str, row)) for row in rows)])


def drop(page, name, content):
    expect(page.locator("form.drop")).to_be_visible()
    page.evaluate(_DROP, [name, list(content.encode() if isinstance(content, str) else content)])


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).click()


def unfold(scope, summary):
    scope.locator("details:not([open]) > summary", has_text=summary).last.click()


def fill(scope, values):
    """Each field by its label. Where several have it, the last one that shows."""
    page = getattr(scope, "page", scope)
    for label, value in values.items():
        labelled = scope.locator("label", has=page.locator(f"span:text-is({label!r})"))
        field = labelled.locator("input, select, textarea").filter(visible=True).last
        is_choice = field.evaluate("field => field.tagName === 'SELECT'")
        (field.select_option if is_choice else field.fill)(str(value))


def sees(scope, text):
    expect(scope.get_by_text(text).filter(visible=True).first).to_be_visible()


def expect_plots(page, count):
    expect(page.locator("figure[aria-busy=false] img:visible")).to_have_count(count)
    assert page.evaluate("Promise.all([...document.images].map((it) => it.hidden || it.decode()))")


def declare(page, name, inputs, output):
    """Fills in the form of a set that has no file."""
    press(page, "Start with no file")
    dialog = page.get_by_role("dialog")
    fill(dialog, {"Name of the set": name, "Output": output})
    for number, fields in enumerate(inputs):
        if number:
            press(dialog, "Add an input")
        fill(dialog, fields)


def answered_share(page):
    expect(page.get_by_text("still being worked in")).to_have_count(0)
    expect(sentence := page.locator(".sentence")).to_contain_text("95% interval")
    return float(re.search(r"([\d.]+)%", sentence.inner_text())[1]) / 100


def choose(scope, label, name, text):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    scope.get_by_label(label).filter(visible=True).set_input_files(file)
