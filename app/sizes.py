"""Refuses text that holds too many values, before parsing it takes gigabytes."""

from app import limits
from app.errors import TooLargeError

_SPARE = 1_000  # for a header, a title, or the fields around the rows


def check_values(count: int) -> None:
    if count > limits.VALUES_PER_REQUEST:
        raise TooLargeError(f"A request may hold at most {limits.VALUES_PER_REQUEST:,} values.")


def check_rows(count: int) -> None:
    if count > limits.ROWS_PER_REQUEST:
        raise TooLargeError(f"A request may hold at most {limits.ROWS_PER_REQUEST:,} rows.")


def check_json(content: bytes) -> None:
    if len(content) > limits.VALUES_PER_REQUEST:  # a shorter text is safe to parse first
        # A row is at most three arrays or objects: x, y and noise_sd.
        check_rows((content.count(b"[") + content.count(b"{")) // 3 - _SPARE)
        check_values(content.count(b",") - _SPARE)


def check_lines(content: bytes) -> None:
    # Some writers leave a blank line after each row.
    check_rows(max(content.count(b"\n"), content.count(b"\r")) // 2 - _SPARE)
