"""Judges a history and a read-out. A pure function, which knows nothing of exampled's code."""

from collections import Counter
from typing import NamedTuple

from history import NEVER, Opening


class Violation(NamedTuple):
    kind: str
    detail: str


def check(history, readout):
    """Every broken promise, with the first case of it for each client."""
    found = list(_check_totals(readout))
    for collection in history.collections:
        truth = _Truth(collection, readout.collections[collection.name])
        violations = list(_check_writes(truth))
        # The other checks take the store's contents for the truth.
        if not violations:
            violations += _check_removals(truth, readout.time)
            violations += _check_counters(truth)
            violations += _check_files(truth, history.inspections)
            violations += _check_clients(truth)
        found += [Violation(kind, f"{collection.name}: {detail}") for kind, detail in violations]
    return found


class _Truth:
    """One collection: `order` has every record that it ever held, and `kept` those it still has."""

    def __init__(self, collection, contents):
        self.collection, self.contents = collection, contents
        self.sent = {each.digest: each for batch in collection.batches for each in batch.records}
        self.kept = set(contents.records)
        self.order = list(self.sent if collection.lossy else contents.records)
        self.position = {record: index for index, record in enumerate(self.order)}
        self.erased_at = {erasure.user: erasure.acknowledged for erasure in collection.erasures}

    def erased_before(self, record, time):
        return self.erased_at.get(self.sent[record].user, NEVER) < time

    def cases(self, kind, what, records):
        """One violation for all of these records, if there are any."""
        if records := list(records):
            first = self.position.get(records[0], "none")
            yield Violation(kind, f"{what}: {len(records):,}, the first at position {first}")


def _repeated(records, times=1):
    return [record for record, count in Counter(records).items() if count > times]


def _backward(records, position):
    return [now for before, now in zip(records, records[1:]) if position[now] < position[before]]


def _check_writes(truth):
    stored = truth.contents.records
    if invented := [record for record in stored if record not in truth.sent]:
        yield from truth.cases("invented", "stored, but never sent", invented)
        return
    yield from truth.cases("repeated", "stored twice", _repeated(stored))
    for batch in truth.collection.batches:
        if batch.counted not in (None, len(batch.records)):
            yield Violation("miscounted", f"{len(batch.records)} acknowledged as {batch.counted}")
    if truth.collection.lossy:
        yield from truth.cases("disordered", "stored late", _backward(stored, truth.position))
    else:
        yield from _check_batches(truth)


def _check_batches(truth):
    lost, torn, disordered, batch_of = [], [], [], {}
    for batch in truth.collection.batches:
        there = [each.digest for each in batch.records if each.digest in truth.kept]
        if batch.acknowledged != NEVER:
            lost += [each.digest for each in batch.records if each.digest not in truth.kept]
        elif len(there) < len(batch.records):
            torn += there
        disordered += _backward(there, truth.position)
        batch_of.update(dict.fromkeys(there, batch))
    # Whoever wrote them, a batch precedes every batch that began after its acknowledgement.
    latest_begun = -NEVER
    for record in truth.order:
        if batch_of[record].acknowledged < latest_begun:
            disordered.append(record)
        latest_begun = max(latest_begun, batch_of[record].begun)
    yield from truth.cases("lost", "acknowledged, but not stored", lost)
    yield from truth.cases("torn", "stored without the rest of their batch", torn)
    yield from truth.cases("disordered", "stored out of turn", disordered)


def _check_removals(truth, now):
    back = (record for record in truth.contents.records if truth.erased_before(record, NEVER))
    yield from truth.cases("unerased", "erased, but stored", back)
    expired = [
        record
        for record in truth.order
        if record not in truth.kept and truth.sent[record].user not in truth.erased_at
    ]
    if expired and not _may_have_expired(truth, expired[-1], now):
        yield from truth.cases("lost", "gone for no reason", expired[-1:])


def _may_have_expired(truth, record, now):
    """Retention takes the oldest records, and no more of them than it must."""
    collection, position = truth.collection, truth.position[record]
    if not truth.kept.isdisjoint(truth.order[:position]):
        return False
    bytes_with_it = sum(truth.sent[each].size for each in truth.order[position:])
    if collection.max_bytes is not None and bytes_with_it > collection.max_bytes:
        return True
    begun = next(batch.begun for batch in collection.batches if truth.sent[record] in batch.records)
    return collection.max_age is not None and now - begun >= collection.max_age


def _check_totals(readout):
    total = sum(len(contents.records) for contents in readout.collections.values())
    yield from _check_counts(readout.record_counts, total, "records in the store")
    for problem in readout.problems:
        yield Violation("damaged", problem)


def _check_counters(truth):
    contents = truth.contents
    yield from _check_counts(contents.record_counts, len(contents.records), "records")
    size = sum(truth.sent[record].size for record in contents.records)
    yield from _check_counts({"list": contents.listed_bytes}, size, "bytes")


def _check_counts(counts, actual, what):
    for command, count in counts.items():
        if count != actual:
            yield Violation("miscounted", f"`{command}` gives {count:,} for {actual:,} {what}")


def _check_files(truth, inspections):
    for inspection in inspections:
        for user, time in truth.erased_at.items():
            if time < inspection.time and user in inspection.users:
                yield Violation("traced", f"erased user {user} is in the store's files")
                return
    # A search that cannot find what is there says nothing about what is not.
    unseen = (each for each in truth.kept if truth.sent[each].user not in inspections[-1].users)
    yield from truth.cases("blind", "stored, but not found in the files", unseen)


def _check_clients(truth):
    collection = truth.collection
    for read in collection.reads:
        yield from _check_coverage(truth, read, read.legs, read.shard, not read.shuffled)
    for cursor in collection.cursors:
        yield from _check_cursor(truth, cursor)
    for replay in collection.replays:
        if [each for each in replay.resumed if each in truth.kept] != list(replay.unbroken):
            yield Violation("diverged", "a resumed shuffle is not the unbroken one")
    for probe in collection.probes:
        start = truth.position[probe.after] + 1
        if list(probe.records) != truth.order[start : start + probe.limit]:
            yield Violation("diverged", f"a token does not resume at position {start}")


def _check_cursor(truth, cursor):
    """The state that a cursor hands out tells which commits it has, and its position must agree."""
    state, in_doubt, committed = None, None, []
    for event in cursor.events:
        if isinstance(event, Opening):
            if in_doubt is not None and event.state == in_doubt.state:
                state, committed = in_doubt.state, committed + in_doubt.legs
            in_doubt = None
            if event.state != state:
                yield Violation("stale", f"{cursor.name} has not the state of its last commit")
                return
        elif event.acknowledged:
            state = event.state
            committed += event.legs
        else:
            in_doubt = event
    yield from _check_coverage(truth, cursor, committed, (0, 1), in_order=False)


def _check_coverage(truth, client, legs, shard, in_order):
    """Each record that it selects came once per epoch, or was removed and the client told."""
    name, (index, shards) = client.name, shard
    delivered = [record for leg in legs for record in leg.records]
    dealt = truth.order[index::shards]
    wanted = [r for r in dealt if client.labels is None or truth.sent[r].label in client.labels]
    times, selected = Counter(delivered), set(wanted)
    if invented := [record for record in times if record not in selected]:
        yield from truth.cases("invented", f"{name} got what it did not select", invented)
        return
    yield from truth.cases("repeated", f"{name} got again", _repeated(delivered, client.epochs))
    if in_order:
        late = _backward(delivered, truth.position)
        yield from truth.cases("disordered", f"{name} got late", late)
    ghosts = (r for leg in legs for r in leg.records if truth.erased_before(r, leg.begun))
    yield from truth.cases("unerased", f"{name} got after their erasure", ghosts)

    short = [record for record in wanted if times[record] < client.epochs]
    yield from truth.cases("skipped", f"{name} did not get", (r for r in short if r in truth.kept))
    # A filter cannot be tried on a record that is gone, so those that it would refuse count too.
    least = sum(client.epochs - times[record] for record in short if record not in truth.kept)
    refused = sum(record not in selected and record not in truth.kept for record in dealt)
    told = sum(leg.missed for leg in legs)
    if not least <= told <= least + refused * client.epochs:
        yield Violation("untold", f"{name} missed {least:,} records, and was told of {told:,}")
