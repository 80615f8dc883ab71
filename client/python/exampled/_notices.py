"""The warnings that the package itself gives about records that were left out."""

import math
import time
from collections.abc import Callable

_SECONDS_BETWEEN_NOTICES = 60


def removed_notice(count: int) -> str:
    if count == 1:
        return (
            "1 record was not stored, because its token belongs to a record that was erased or has "
            "expired; send a correction under a new token"
        )
    return (
        f"{count:,} records were not stored, because their tokens belong to records that were "
        "erased or have expired; send a correction under a new token"
    )


def missed_notice(count: int) -> str:
    return f"the dataset missed {_records(count)} that had expired or been erased"


def skipped_notice(count: int) -> str:
    return f"the dataset skipped {_records(count)} that did not fit the schema"


def _records(count: int) -> str:
    return "1 record" if count == 1 else f"{count:,} records"


class RateLimitedNotice:
    """A warning about a growing count: given at once, then at most once a minute, and at the end.

    Each warning has the number that was added since the one before.
    """

    def __init__(self, notify: Callable[[str], None], wording: Callable[[int], str]) -> None:
        self._notify = notify
        self._wording = wording
        self._reported = 0
        self._quiet_until = -math.inf

    def update(self, total: int, *, final: bool = False) -> None:
        if total > self._reported and (final or time.monotonic() >= self._quiet_until):
            added, self._reported = total - self._reported, total
            self._quiet_until = time.monotonic() + _SECONDS_BETWEEN_NOTICES
            self._notify(self._wording(added))
