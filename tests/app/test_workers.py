"""Several processes on one database, some of which die."""

from contextlib import ExitStack

from prometheus_client.parser import text_string_to_metric_families

from testbed.problems import branin_set, start_training, step
from testbed.service import Process, Service, eventually
from tests.support.processes import has_ended, workers_of


def test_nodes_start_together_on_an_empty_database_and_share_a_study(new_database, tmp_path):
    database = new_database()
    with ExitStack() as stack:
        nodes = [Service(tmp_path / name, database, workers=0) for name in "ab"]
        workers = [Process(tmp_path / name, "worker", "--database", database) for name in "cd"]
        first, second = map(stack.enter_context, nodes)
        for worker in workers:
            stack.enter_context(worker).wait_for_log("is ready")
        study = branin_set(first.client).create_study(10)
        assert second.client.trial(study.ask().trials[0].id).tell(1.0).info["row"] == 13
        assert second.http.get("/health").json()["workers"] == 2


def test_a_lost_hosts_job_finishes_elsewhere(new_database, tmp_path):
    database = new_database()
    with Service(tmp_path, database, workers=0) as api:
        with Process(tmp_path, "worker", "--database", database) as doomed:
            path = start_training(api, outputs=1)
            doomed.kill()
        with Process(tmp_path, "worker", "--database", database) as heir:
            assert api.http.get(f"{path}?wait=100").json()["status"] == "ready"
            assert "Taking back" in heir.log


def test_serve_replaces_workers_and_a_job_that_keeps_losing_them_fails(new_database, tmp_path):
    with Service(tmp_path, new_database()) as service:
        path = start_training(service, outputs=100)
        for _ in range(3):
            (worker,) = eventually(lambda: workers_of(service))
            # The fork server's child is the training itself.
            family = eventually(lambda worker=worker: worker.children(recursive=True)[1:])
            worker.kill()
            eventually(lambda ended=(worker, *family): all(map(has_ended, ended)))
        model = service.http.get(f"{path}?wait=60").json()
        assert (model["status"], "lost its worker 3 times" in model["error"]) == ("failed", True)
        assert branin_set(service.client).train().info["status"] == "ready"


def test_metrics_show_queue_depth_job_times_and_ask_latency(service):
    step(branin_set(service.client).create_study(10))

    def value(name, **labels):
        families = text_string_to_metric_families(service.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        (found,) = [s for s in samples if s.name == name and s.labels.items() >= labels.items()]
        return found.value

    assert value("limen_request_seconds_count", operation="ask", status="200") >= 1
    assert value("limen_jobs", kind="advance_study", state="queued") == 0
    assert eventually(lambda: value("limen_job_seconds_sum", kind="advance_study")) > 0
