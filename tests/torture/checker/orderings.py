"""Checks that a balanced, windowed or rehearsed read resumes with just what it had left."""

from checker.history import Violation


def check_resumption(resumption):
    delivered = list(reversed(resumption.delivered))
    for entry in resumption.expected:
        if delivered and delivered[-1] == entry:
            delivered.pop()
        elif resumption.still_stored.issuperset(entry):
            yield Violation("skipped", f"a reader passed {entry}, which is still stored")
            return
    if delivered:
        yield Violation("repeated", f"a reader got {delivered[-1]} out of its order")
