"""Finished cases on disk, so that a slow benchmark resumes where it stopped."""

import json
from pathlib import Path

# For Limen's own results, which go stale as the code changes. Git ignores this folder.
SCRATCH = Path(__file__).with_name(".cache")


def cached(path, key, measure):
    """`measure()` as JSON gives it back, unless the file at `path` has `key` already.

    Delete the file to measure everything again.
    """
    known = json.loads(path.read_text()) if path.exists() else {}
    if key not in known:
        known[key] = json.loads(json.dumps(measure(), default=lambda array: array.tolist()))
        lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in known.items()]
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        draft.replace(path)
    return known[key]
