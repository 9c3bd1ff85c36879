"""Durations as people and schedulers write them."""

import re

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds(text: str) -> float:
    """From 90, 90s, 15m, 1.5h, 2d, 01:30:00 or 1-12:00:00."""
    if match := re.fullmatch(r"(\d+(?:\.\d*)?)([smhd]?)", text):
        return float(match[1]) * _UNITS[match[2]]
    if match := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", text):
        parts = zip(match.groups("0"), "dhms", strict=True)
        return sum(int(part) * _UNITS[unit] for part, unit in parts)
    raise ValueError(f"{text!r} is no duration. Write 90s, 15m, 1.5h or 01:30:00.")
