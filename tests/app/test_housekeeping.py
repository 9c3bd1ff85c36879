"""Names, sorted and filtered tables, exclusions of told results, and signing out."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from testbed.problems import branin_set, refusal, step


def test_a_unique_name_goes_to_one_of_several_requests_at_once(client, http):
    samples = branin_set(client)
    body = {"sample_set_id": samples.id, "name": "raced", "unique_name": True}
    for path, more in (("/v1/models", {"method": "prs"}), ("/v1/studies", {"threshold": 10})):
        with ThreadPoolExecutor(4) as pool:
            sent = [pool.submit(http.post, path, json=body | more) for _ in range(4)]
        assert sum(reply.result().is_success for reply in sent) == 1
    for other in (samples.train("prs"), samples.create_study(10)):
        assert "already named" in refusal(http.patch(other.path, json={"name": "raced"}), 409)
        for _ in range(2):
            assert http.patch(other.path, json={"name": "free"}).json()["name"] == "free"
    assert "the model 'raced'" in refusal(http.delete(samples.path), 409)


def test_rows_are_sorted_filtered_and_paged(client, http):
    samples = client.create_sample_set(
        "sorted", {"a": (0, 9), "a>": {"categories": ["p", "q"]}}, "f"
    )
    samples.upload([[1, "p"], [2, "q"], [3, "p"], [4, "q"]], [30, None, 10, 20])

    def rows(**query):
        return [
            row["row"] for row in http.get(f"{samples.path}/samples", params=query).json()["items"]
        ]

    assert rows(sort="f") == [3, 4, 1, 2]
    assert rows(sort="f", descending=True, offset=1, limit=2) == [4, 3]
    assert rows(descending=True) == [4, 3, 2, 1]
    assert rows(where=["f >= 20", "a>=p"]) == [1]
    assert rows(where="f=") == [2]
    assert rows(sort="f", excluded=False) == [3, 4, 1, 2]
    samples.exclude(4)
    assert rows(sort="f", excluded=False) == [3, 1, 2]
    assert rows(excluded=True) == [4]
    for query in ({"sort": "z"}, {"where": "f<"}, {"where": "f<x"}, {"where": "a>=r"}):
        assert refusal(http.get(f"{samples.path}/samples", params=query), 422)


def test_the_trial_and_the_history_follow_an_exclusion(client, http):
    samples = branin_set(client)
    study = samples.create_study(10)
    wrong, failed = study.ask(2).trials
    wrong.tell(-5000)
    failed.fail("diverged")
    step(study)
    assert [past["sample_count"] for past in study.history()] == [12, 13, 14]
    samples.exclude(13, "a typo")
    first, second, last = study.history()
    assert [past["sample_count"] for past in (first, second, last)] == [12, 12, 13]
    assert last["probability"] == pytest.approx(study.estimate()["probability"])
    assert (wrong.refresh().info["excluded"], wrong.info["reason"]) == (True, "a typo")
    assert "-5000" not in http.get(f"{study.path}/trials.csv").text

    def numbers(**query):
        return [t["number"] for t in http.get(f"{study.path}/trials", params=query).json()["items"]]

    assert numbers(sort="f", descending=True) == [3, 1, 2]
    assert numbers(status=["failed", "completed"], excluded=False) == [2, 3]


def test_a_browser_shares_a_read_only_link_and_signs_out(service):
    def browser(link):
        code = {"code": link.partition("#code=")[2]}
        token = httpx.post(f"{service.url}/sign-in", json=code, trust_env=False).json()["token"]
        return {"Authorization": f"Bearer {token}"}

    http, owner = service.http, browser(service.link)
    link = http.post("/v1/sign-in-links", json={"read_only": True}, headers=owner).json()["path"]
    reader = browser(link)
    refusal(http.delete(branin_set(service.client).path, headers=reader), 403)
    refusal(http.post("/v1/sign-in-links", json={"read_only": True}, headers=reader), 403)
    for leaving in (owner, reader):
        assert http.get("/v1/studies", headers=leaving).is_success
        assert http.post("/sign-out", headers=leaving).status_code == 204
        refusal(http.get("/v1/studies", headers=leaving), 401)
