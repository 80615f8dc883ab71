"""Checks that a trainer resumes with its last state, right after the last record it was handed."""

from checker.history import Violation


def check_training(training):
    size = training.size
    # For each state that the cursor may have, the position of the record that must come next.
    possible = {0: 0}
    for run in training.runs:
        if run.state not in possible:
            yield Violation("stale", f"a reader got the state {run.state:,}, not {min(possible):,}")
        elif ahead := (run.first - possible[run.state]) % size:
            yield _gap(ahead, size, "a commit")
        if ahead := (run.last - run.first - run.count + 1) % size:
            yield _gap(ahead, size, "a reader")
        possible = {} if run.acknowledged else {run.state: run.first}
        possible[run.state + run.count] = (run.last + 1) % size


def _gap(ahead, size, culprit):
    if ahead <= size // 2:
        return Violation("skipped", f"{culprit} passed {ahead:,} records that were not handed out")
    return Violation("repeated", f"{culprit} went back by {size - ahead:,} records")
