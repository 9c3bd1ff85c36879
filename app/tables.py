"""Every table, for comparing with a database."""

from typing import Any

from limen_app.access import tables as access
from limen_app.jobs import tables as jobs
from limen_app.models import tables as models
from limen_app.sample_sets import tables as sample_sets
from limen_app.scenarios import tables as scenarios
from limen_app.storage import idempotency, signals
from limen_app.storage.schema import Table as Table
from limen_app.studies import tables as studies

_DECLARING = access, idempotency, jobs, models, sample_sets, scenarios, signals, studies

# On SQLite the job engine's tables share the file, and it migrates them itself.
COMPARISON: dict[str, Any] = {
    "target_metadata": Table.metadata,
    "include_name": lambda name, kind, _: kind != "table" or name in Table.metadata.tables,
}
