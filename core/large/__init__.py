"""Gaussian processes of many rows, in time and memory that are linear in them."""
