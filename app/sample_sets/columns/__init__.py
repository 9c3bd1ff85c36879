"""How users declare inputs and outputs."""

from limen_app.sample_sets.columns.inputs import InputColumn
from limen_app.sample_sets.columns.laws import Law
from limen_app.sample_sets.columns.outputs import OutputColumn

__all__ = ["InputColumn", "Law", "OutputColumn"]
