"""Connects a simulator to a study."""
