"""Studies under constraints and with several fidelities."""
