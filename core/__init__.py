"""Numerics: arrays in, arrays out. Points are rows, in the unit cube unless named `x`."""
