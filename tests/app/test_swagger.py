import json

from playwright.sync_api import expect


def test_the_tutorial_runs_in_order_from_the_sign_in_link(service, page):
    page.goto(service.client.sign_in_link())
    page.get_by_role("heading", level=1).wait_for()
    page.get_by_role("link", name="API", exact=True).click()
    replies = []
    for number in range(1, 11):
        block = page.locator(
            f".opblock:has(.opblock-summary-description:text-matches('^{number}[.] '))"
        )
        block.locator(".opblock-summary-control").click()
        with page.expect_response(lambda response: "/v1/" in response.url) as answered:
            block.get_by_role("button", name="Execute").click()
        assert answered.value.status in (200, 201), answered.value.text()
        expect(block.locator(".live-responses-table")).to_be_visible()
        replies.append(json.loads(answered.value.text()))
    assert "code=" not in page.url
    assert replies[2]["status"] == "ready"
    assert replies[7]["row"] == 11
    assert replies[9]["inside"] == [True, False]
