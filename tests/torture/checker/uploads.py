"""Checks that a writer stores what it says it stored, also when a record is refused."""

from checker.history import Violation


def check_upload(upload):
    before = list(upload.records[: upload.records.index(None)])
    stored = list(upload.after_refusal)
    if upload.reported is None:
        yield Violation("unreported", f"invalid record {len(before):,} was not refused")
    elif stored != before:
        kind = "stored past a refusal" if set(stored) - set(before) else "lost"
        yield Violation(kind, f"record {len(before):,} was refused, and {len(stored):,} are stored")
    elif upload.reported != len(before):
        yield Violation("miscounted", f"{len(before):,} stored, {upload.reported:,} reported")

    valid = [record for record in upload.records if record is not None]
    stored = list(upload.after_resuming)
    if missing := set(valid) - set(stored):
        yield Violation("lost", f"{len(missing):,} valid records are missing after resuming")
    elif len(stored) > len(valid):
        yield Violation("unexpected", f"{len(stored):,} stored of {len(valid):,} valid records")
    elif stored != valid:
        yield Violation("reordered", "the records are out of order after resuming")


def check_bulk_import(bulk_import):
    sent, reported = bulk_import.sent, bulk_import.reported
    if reported != sent:
        yield Violation("miscounted", f"{sent:,} records sent, {reported:,} reported")
