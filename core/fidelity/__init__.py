"""Several fidelities: a model of the last level that learns from the cheaper ones, and a study."""
