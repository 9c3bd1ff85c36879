"""What Slurm knows of the job that the runner is in."""

import math
import os
import re
import subprocess
import time

from limen.text import logger

_ANSWER_SECONDS = 20


def end_time() -> float:
    """When the job will be killed, as a `time.time()`. Infinite outside Slurm."""
    if (given := os.environ.get("SLURM_JOB_END_TIME", "")).isdecimal():  # from Slurm 23.02
        return float(given)
    if "SLURM_JOB_ID" not in os.environ or (left := _ask("TimeLeft")) == "UNLIMITED":
        return math.inf
    if match := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d\d)", left):
        days, hours, minutes, seconds = map(int, match.groups("0"))
        return time.time() + ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    logger.warning(
        "Slurm does not say when this job ends, so it has no deadline. Give --wall-time."
    )
    return math.inf


def is_preempted() -> bool:
    """In a job's grace time Slurm signals its steps, but not the batch script and its runner."""
    return "SLURM_JOB_ID" in os.environ and bool(re.match(r"\d{4}-\d\d-\d\dT", _ask("PreemptTime")))


def _ask(field: str) -> str:
    """One of `squeue`'s fields, or nothing if it does not answer."""
    job = os.environ["SLURM_JOB_ID"]
    # One task of an array has the array's own id, which alone would list them all.
    if {"SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID"} <= os.environ.keys():
        job = "{SLURM_ARRAY_JOB_ID}_{SLURM_ARRAY_TASK_ID}".format_map(os.environ)
    # The user's own defaults could hide this job, or change the form of the answer.
    variables = {name: text for name, text in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        printed = subprocess.check_output(
            ["squeue", "--noheader", f"--jobs={job}", f"--Format={field}:30"],
            env=variables | {"SLURM_TIME_FORMAT": "standard"},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_ANSWER_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return printed.decode(errors="replace").strip()
