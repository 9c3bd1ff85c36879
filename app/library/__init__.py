"""Limen with no service. `limen` gives these names, and imports each when it is first used.

`local` runs the service's own routes and jobs inside the user's process, so a study has the same
fields, checks and points either way. `models` and `regressor` predict with no database.
"""
