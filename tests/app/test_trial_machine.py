"""Whatever simulators do, in whatever order, no acknowledged result is lost or doubled."""

from collections import Counter
from contextlib import suppress

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    invariant,
    multiple,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import update

from limen_app.errors import ConflictError
from limen_app.sample_sets import crashes, listing
from limen_app.sample_sets import service as sample_sets
from limen_app.sample_sets.arrangement import Arrangement
from limen_app.sample_sets.schemas import NewSampleSet
from limen_app.storage.paging import Window
from limen_app.storage.startup import open_database
from limen_app.studies import asks, planning, trials
from limen_app.studies import service as studies
from limen_app.studies.schemas import NewStudy, Resumption
from limen_app.studies.tables import Attempt, Study
from limen_app.studies.trial_schemas import AttemptChoice, NewAsk, Tell

BUDGET = 5


def run_here(compute, watch):
    return compute(lambda fraction: None)


class Simulators(RuleBasedStateMachine):
    held = Bundle("held")

    def __init__(self, database):
        super().__init__()
        columns = {"inputs": [{"name": "a", "lower": 0, "upper": 1}], "outputs": [{"name": "f"}]}
        self.database, self.acknowledged = database, set()
        self.set_id = sample_sets.create(database, NewSampleSet(**columns), None).id
        sizes = {"budget": BUDGET, "initial_size": BUDGET, "max_attempts": 2}
        body = NewStudy(sample_set_id=self.set_id, threshold=0, **sizes)
        self.id = studies.create(database, body, None).id

    @rule(target=held, count=st.integers(1, 3), key=st.sampled_from([None, None, "again"]))
    def ask(self, count, key):
        reply = asks.submit(self.database, self.id, NewAsk(count=count, key=key))
        if reply.status == "queued":
            with self.database.read() as session:
                job_id = Study.find(session, self.id).job_id
            for _ in range(2):  # a job may run twice
                planning.advance(run_here, self.database, job_id)
            reply = asks.read(self.database, reply.id)
        assert reply.status != "queued"
        return multiple(*[(trial.id, trial.attempt, reply.id) for trial in reply.trials])

    @rule(run=held, y=st.sampled_from([1.0, 2.0, None]), numbered=st.booleans())
    def tell(self, run, y, numbered):
        with suppress(ConflictError):
            trials.tell(self.database, run[0], Tell(y=y, attempt=run[1] if numbered else None))
            self.acknowledged.add((run[0], y))

    @rule(run=held, action=st.sampled_from([trials.heartbeat, trials.release]))
    def keep_or_hand_back(self, run, action):
        action(self.database, run[0], AttemptChoice(attempt=run[1]))

    @rule(run=held)
    def cancel(self, run):
        asks.cancel(self.database, run[2])

    @rule(run=held)
    def lose(self, run):
        with self.database.write() as session:
            session.execute(update(Attempt).filter_by(trial_id=run[0]).values(lease_expires_at=0))
        trials.expire_all_leases(self.database)

    @rule(retry=st.booleans())
    def resume(self, retry):
        studies.resume(self.database, self.id, Resumption(retry_failed=retry))

    @invariant()
    def nothing_is_lost(self):
        every, study = trials.every(self.database, self.id), studies.read(self.database, self.id)
        told = [(t.id, a) for t in every for a in t.attempts if a.status in ("completed", "failed")]
        assert {(id, attempt.y and attempt.y["f"]) for id, attempt in told} == self.acknowledged
        finished = {id for id, y in self.acknowledged if y is not None}
        rows = listing.list_samples(self.database, self.set_id, Arrangement()).items
        expected = sorted((t.row, t.x, t.y) for t in every if t.id in finished)
        assert [(row.row, row.x, row.y) for row in rows] == expected

        crashed = crashes.list_all(self.database, self.set_id, Window()).items
        assert {c.id: c.x for c in crashed} == {t.id: t.x for t in every if t.status == "failed"}

        counts = Counter(trial.status for trial in every)
        tallied = study.running_trials, study.waiting_trials, study.completed_trials
        assert tallied == (counts["running"], counts["waiting"], len(finished))
        assert len({trial.x["a"] for trial in every}) == study.spent <= BUDGET
        assert (study.status == "done") == (study.spent == BUDGET and not any(tallied[:2]))
        for trial in every:
            assert [attempt.status for attempt in trial.attempts].count("running") <= 1


def test_the_life_of_trials(new_database):
    with open_database(new_database()) as database:
        steps = settings(max_examples=20, stateful_step_count=25)
        run_state_machine_as_test(lambda: Simulators(database), settings=steps)
