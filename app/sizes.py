"""Refuses text that holds too many values, before parsing it takes gigabytes."""

from limen_app import limits
from limen_app.errors import TooLargeError

_SPARE = 1_000  # for a header, a title, or the fields around the rows
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'{}":'))


def check_values(count: int) -> None:
    if count > limits.VALUES_PER_REQUEST:
        raise TooLargeError(f"A request may hold at most {limits.VALUES_PER_REQUEST:,} values.")


def check_rows(count: int) -> None:
    if count > limits.ROWS_PER_REQUEST:
        raise TooLargeError(f"A request may hold at most {limits.ROWS_PER_REQUEST:,} rows.")


def check_fields(content: bytes) -> None:
    """The JSON of a request that has no rows. Its free text may hold any number of commas."""
    most = limits.FIELDS_VALUES
    if len(content) > most:
        parts = content.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"', 4 * most)
        outside_strings = b"".join(parts[::2])
        if sum(map(outside_strings.count, (b",", b"[", b"{", b'"'))) > most:
            raise TooLargeError(f"The body of this request may hold at most {most:,} values.")


def check_json(content: bytes) -> None:
    """The JSON of rows or points."""
    if len(content) > limits.VALUES_PER_REQUEST:  # a shorter text is safe to parse first
        # A row is at most three arrays or objects: x, y and noise_sd.
        check_rows((content.count(b"[") + content.count(b"{")) // 3 - _SPARE)
        check_values(content.count(b",") - _SPARE)
    # Names that never repeat cost many times their length, and one object's names cannot repeat.
    if content.count(b":") > limits.FIELDS_VALUES:
        marks = content.translate(None, _NOT_STRUCTURE).replace(b'":', b"N").translate(None, b'":')
        if b"N" * (limits.FIELDS_VALUES + 1) in marks:
            raise TooLargeError(f"A JSON object may have at most {limits.FIELDS_VALUES:,} names.")


def check_lines(content: bytes) -> None:
    # Some writers leave a blank line after each row.
    check_rows(max(content.count(b"\n"), content.count(b"\r")) // 2 - _SPARE)
