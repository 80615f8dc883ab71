"""Checks that collections keep to their quotas, and that a full disk can be emptied."""

from checker.history import Violation

_ALLOWED_EXCESS = 16_000_000


def check_quota(quota):
    limit = max(2 * quota.max_bytes, quota.max_bytes + _ALLOWED_EXCESS)
    if (peak := max(quota.samples, default=0)) > limit:
        yield Violation("over quota", f"{peak:,} bytes with max_bytes of {quota.max_bytes:,}")


def check_full_disk(full_disk):
    acknowledged, found = full_disk.acknowledged, full_disk.found
    if found != acknowledged:
        kind = "lost" if found < acknowledged else "unexpected"
        yield Violation(kind, f"{acknowledged:,} records acknowledged, {found:,} read")
    if full_disk.failure is not None:
        yield Violation("stuck", full_disk.failure)
