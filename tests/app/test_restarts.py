from testbed.problems import branin_set, design, step
from testbed.service import Service


def test_everything_survives_a_kill_and_the_study_goes_on_as_it_would_have(new_database, tmp_path):
    database = new_database()
    with Service(tmp_path, database) as before:
        model = branin_set(before.client).train()
        predicted = model.predict(design(5))
        twin, study = (branin_set(before.client).create_study(10) for _ in range(2))
        path = [step(twin).x for _ in range(6)]
        assert [step(study).x for _ in range(3)] == path[:3]
        before.kill()
    with Service(tmp_path, database) as after:
        assert after.client.model(model.id).predict(design(5)) == predicted
        assert [step(after.client.study(study.id)).x for _ in range(3)] == path[3:]


def test_work_waits_in_the_queue_until_a_worker_comes(new_database, tmp_path):
    database = new_database()
    with Service(tmp_path, database, workers=0) as api:
        samples = branin_set(api.client)
        training = api.http.post("/v1/models?wait=0.05", json={"sample_set_id": samples.id})
        study = samples.create_study(10)
        asking, withdrawn = (api.http.post(f"{study.path}/ask?wait=0") for _ in range(2))
        assert (training.status_code, asking.status_code) == (202, 202)
        assert api.http.post(f"{withdrawn.headers['location']}/cancel").json()["trials"] == []
        assert api.stop() == 0
    with Service(tmp_path, database) as full:
        assert full.http.get(training.headers["location"] + "?wait=60").json()["status"] == "ready"
        assert len(full.http.get(asking.headers["location"]).json()["trials"]) == 1
        assert full.client.study(study.id).info["trial_count"] == 1


def test_a_port_in_use_is_explained(service):
    second = service.command("serve", "--port", service.port)
    assert (second.returncode, "Traceback" in second.stderr) == (1, False)
    assert f"port {service.port}" in second.stderr
