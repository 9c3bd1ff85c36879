"""Limen's numerics: arrays in, arrays out. The front doors are `core.model` and `core.study`.

x       (m, inputs)  rows in the user's units, with a category as its index
points  (m, d)       the same rows as models see them: in the unit cube, categories one-hot
z       (m, inputs)  independent standard normal coordinates, in which integrals are taken
n                    the number of distinct samples

Fitted objects are immutable. `docs/methods.md` has the glossary and the references.
"""
