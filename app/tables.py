"""Every table, for comparing with a database."""

from typing import Any

from app.access import tables as access
from app.jobs import tables as jobs
from app.models import tables as models
from app.sample_sets import tables as sample_sets
from app.scenarios import tables as scenarios
from app.storage import idempotency, signals
from app.storage.schema import Table as Table
from app.studies import tables as studies

_DECLARING = access, idempotency, jobs, models, sample_sets, scenarios, signals, studies

# On SQLite the job engine's tables share the file, and it migrates them itself.
COMPARISON: dict[str, Any] = {
    "target_metadata": Table.metadata,
    "include_name": lambda name, kind, _: kind != "table" or name in Table.metadata.tables,
}
