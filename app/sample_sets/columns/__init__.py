"""How users declare inputs and outputs."""

from app.sample_sets.columns.inputs import InputColumn
from app.sample_sets.columns.laws import Law
from app.sample_sets.columns.outputs import OutputColumn

__all__ = ["InputColumn", "Law", "OutputColumn"]
