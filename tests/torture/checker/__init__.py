"""The checker: a pure function from what the clients saw to the promises that were broken.

It imports nothing of exampled, so a mistake in the product cannot hide itself here.
"""

from checker.changes import check_change_log
from checker.collection import check_collection, check_totals
from checker.history import Violation
from checker.orderings import check_resumption
from checker.space import check_full_disk, check_quota
from checker.training import check_training
from checker.uploads import check_bulk_import, check_upload


def check(history, final):
    """Returns the violations in a History and the FinalState of its store."""
    found = list(check_totals(final))

    def add(name, violations):
        found.extend(Violation(kind, f"{name}: {detail}") for kind, detail in violations)

    for collection in history.collections:
        add(collection.name, check_collection(collection, final, history.inspections))
    for upload in history.uploads:
        add(upload.client, check_upload(upload))
    for bulk_import in history.bulk_imports:
        add("bulk import", check_bulk_import(bulk_import))
    for log in history.change_logs:
        add(log.name, check_change_log(log, history.inspections[-1]))
    for training in history.trainings:
        add(training.name, check_training(training))
    for resumption in history.resumptions:
        add(resumption.cursor, check_resumption(resumption))
    for quota in history.quotas:
        add(quota.name, check_quota(quota))
    for full_disk in history.full_disks:
        add("full disk", check_full_disk(full_disk))
    return found
