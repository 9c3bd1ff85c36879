"""Design under uncertainty: the simulator is f(x, u), with a design x and uncertain inputs u.

`DesignSet` finds the designs that meet a `Requirement`, and `BestDesign` the best of them. One
posterior covers x and u together. Each requirement reads it in two ways: with every plausible model
for an answer, and as a `Margin` under one model, which is cheap enough to search with.

m  designs      N  outcomes of chance, for an integral over u      J  the few that a search keeps
"""
