"""Trials whose simulators die, hang, crash or come back late."""

import time

from testbed.problems import branin_set, refusal, step
from testbed.service import eventually

BRIEF = 0.05


def expired_trial(study):
    (trial,) = study.ask(lease_seconds=BRIEF).trials
    time.sleep(2 * BRIEF)
    return trial


def test_an_expired_point_is_offered_again_and_the_first_result_becomes_the_row(client):
    samples = branin_set(client)
    study = samples.create_study(10, budget=13)
    late = expired_trial(study)
    (again,) = study.ask(3, worker="node2").trials
    assert (again.id, again.x, again.attempt) == (late.id, late.x, 2)
    late.tell(1.0, metadata={"job": 4711})
    assert again.heartbeat().info["status"] == "completed"
    attempts = again.tell(2.0).info["attempts"]
    assert [(a["y"]["f"], a["worker"]) for a in attempts] == [(1, None), (2, "node2")]
    assert attempts[0]["metadata"]["job"] == 4711
    assert [row["y"] for row in samples.samples()[12:]] == [{"f": 1}]
    assert study.ask().done


def test_tells_that_name_no_attempt_fill_each_attempt_once(http, client):
    study = branin_set(client).create_study(10)
    path = f"{expired_trial(study).path}/tell"
    study.ask()
    assert [http.post(path, json={"y": y}).json()["y"]["f"] for y in (1, 1, 2, 2)] == [1] * 4
    refusal(http.post(path, json={"y": 3}), 409)


def test_a_worker_expires_leases_and_a_heartbeat_revives_an_unclaimed_one(client):
    study = branin_set(client).create_study(10, lease_seconds=0.5)
    (trial,) = study.ask().trials
    first = trial.info["lease_expires_at"]
    eventually(lambda: trial.refresh().info["status"] == "waiting")
    assert trial.heartbeat().info["status"] == "running"
    assert trial.info["lease_expires_at"] > first


def test_a_trial_may_be_handed_back_any_number_of_times(client):
    study = branin_set(client).create_study(10)
    ids = {study.ask().trials[0].release().id for _ in range(5)}
    assert (len(ids), study.refresh().info["waiting_trials"]) == (1, 1)


def test_a_point_that_keeps_expiring_is_given_up_but_its_late_result_is_stored(client):
    study = branin_set(client).create_study(10, budget=13)
    attempts = [expired_trial(study) for _ in range(3)]
    assert study.ask().done
    assert attempts[0].refresh().info["status"] == "abandoned"
    assert attempts[0].tell(1.0).info["row"] == 13


def test_a_simulator_that_always_fails_pauses_the_study_until_it_is_mended(http, client):
    study, failed = branin_set(client, 0).create_study(10, budget=100), []
    while (answer := study.ask()).trials:
        failed.append(answer.trials[0].fail("no licence"))
    assert (len(failed), answer.paused, answer.done) == (5, True, False)
    assert "no licence" in answer.reason
    assert http.post(f"{study.path}/ask").json()["paused_by_failures"]
    study.resume(retry_failed=True)
    assert [step(study).id for _ in failed] == [trial.id for trial in failed]
    assert study.refresh().info["spent"] == 5


def test_a_result_lifts_the_pause_that_quick_crashes_caused_but_not_a_requested_one(client):
    study = branin_set(client, 0).create_study(10)
    slow, slower, *quick = study.ask(7).trials
    for trial in quick:
        trial.fail("diverged")
    assert study.refresh().info["status"] == "paused"
    slow.tell(1.0)
    assert study.refresh().info["status"] == "active"
    study.pause()
    slower.tell(2.0)
    assert study.ask().paused
    assert study.resume().ask().trials


def test_the_budget_cannot_fall_below_what_is_spent(http, client):
    study = branin_set(client).create_study(10)
    assert "12 are spent" in refusal(http.patch(study.path, json={"budget": 11}), 409)


def test_a_trial_keeps_few_attempts_and_a_dropped_one_may_still_bring_the_result(http, client):
    samples = branin_set(client)
    study, asks = samples.create_study(10), []
    for _ in range(150):
        asks.append(http.post(f"{study.path}/ask").json())
        path = f"/v1/trials/{asks[-1]['trials'][0]['id']}"
        http.post(f"{path}/release")
    assert [a["number"] for a in http.get(path).json()["attempts"]] == list(range(141, 151))
    refusal(http.get(f"/v1/asks/{asks[0]['id']}"), 404)
    assert http.post(f"{path}/release", json={"attempt": 7}).is_success
    assert "no longer kept" in refusal(http.post(f"{path}/heartbeat", json={"attempt": 7}), 409)

    def tell(attempt):
        body = {"y": attempt, "attempt": attempt, "metadata": {"log": "x" * 16_000}}
        return http.post(f"{path}/tell", json=body)

    assert [tell(7).json()["row"] for _ in range(2)] == [13, 13]
    assert sum(tell(attempt).is_success for attempt in range(1, 151)) == 11
    assert len(http.get(path).content) < 200_000
    assert [row["y"] for row in samples.samples()[12:]] == [{"f": 7}]


def test_expired_leases_still_count_however_often_a_trial_is_handed_back(client):
    study = branin_set(client).create_study(10, budget=13, max_attempts=2)
    trial = expired_trial(study)
    for _ in range(12):
        study.ask().trials[0].release()
    expired_trial(study)
    assert study.ask().done
    assert trial.refresh().info["status"] == "abandoned"
    assert study.resume(retry_failed=True).ask().trials[0].attempt == 15
