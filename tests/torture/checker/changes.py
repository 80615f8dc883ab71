"""Checks that one client's changes take effect in the order sent, against a sequential model."""

from typing import NamedTuple

from checker.history import Sent, Violation


class _State(NamedTuple):
    """The model of a collection."""

    records: tuple[Sent, ...] = ()
    has_schema: bool = False


def check_change_log(log, last_inspection):
    sent = {
        record.digest: record
        for each in log.rounds
        for change in each.changes
        for record in change.records
    }
    state, erased_users = _State(), set()
    for each in log.rounds:
        if not sent.keys() >= set(each.records):
            yield Violation("unexpected", "a record is stored that was never sent")
            return
        found = _State(tuple(sent[digest] for digest in each.records), each.has_schema)
        if problem := _find_problem(state, each.changes, found):
            kinds = ", ".join(change.kind for change in each.changes)
            yield Violation("changes out of order", f"{problem}, of: {kinds}")
        _note_erased_users(state, each.changes, erased_users)
        erased_users -= {record.user for record in found.records}
        state = found
    if leaked := erased_users & last_inspection.users:
        yield Violation("leaked", f"erased user {min(leaked)} is in the store's files")


def _apply(state, change):
    """Returns the state after the change, or None if the change must fail."""
    match change.kind:
        case "append" if change.valid or not state.has_schema:
            return state._replace(records=state.records + tuple(change.records))
        case "replace" if change.valid:
            return state._replace(records=tuple(change.records))
        case "set schema" | "drop schema":
            return state._replace(has_schema=change.kind == "set schema")
        case "erase":
            return state._replace(records=tuple(r for r in state.records if r.user != change.user))
        case "erase all":
            return state._replace(records=())
        case "delete":
            return _State()
    return None


def _find_problem(state, changes, found):
    """A kill may stop a round anywhere after its last answered change, even amid an erasure."""
    possible = [(state, state)]
    for number, change in enumerate(changes, 1):
        after = _apply(state, change)
        if change.succeeded not in (None, after is not None):
            return f"change {number} should have {'failed' if after is None else 'succeeded'}"
        before, state = state, after or state
        if change.succeeded is not None:
            possible = []
        may_be_partial = change.succeeded is None and change.kind == "erase"
        possible.append((state, before if may_be_partial else state))
    if not any(_is_between(least, found, most) for least, most in possible):
        return f"{len(found.records):,} records are stored where {len(state.records):,} should be"
    return None


def _is_between(least, found, most):
    """Whether `found` is `most` without some of the records that `least` lacks."""
    kept = set(least.records) | set(found.records)
    return found == most._replace(records=tuple(r for r in most.records if r in kept))


def _note_erased_users(state, changes, erased_users):
    """Adds the users whose erasure was answered, and drops those whose records are sent again."""
    for change in changes:
        before, state = state, _apply(state, change) or state
        if change.succeeded and change.kind in ("erase", "erase all", "delete"):
            erased_users |= {r.user for r in before.records} - {r.user for r in state.records}
        erased_users -= {record.user for record in change.records}
