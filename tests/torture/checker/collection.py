"""Checks the collections that are written and read from start to end, and the store's counters."""

from collections import Counter

from checker.history import NEVER, Opening, Violation


def check_collection(collection, final, inspections):
    known = _Records(collection, final.collections[collection.name])
    violations = list(_check_writes(known))
    # The other checks rely on the store's contents, so they run only if those are right.
    if not violations:
        violations += _check_removals(known, final.time)
        violations += _check_counters(known)
        violations += _check_files(known, inspections)
        violations += _check_clients(known)
    return violations


class _Records:
    """A collection's records: `order` has all that it ever held, and `kept` those it still has."""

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
        """Yields one violation for all of these records, if there are any."""
        if records := list(records):
            first = self.position.get(records[0], "none")
            yield Violation(kind, f"{what}: {len(records):,}, the first at position {first}")


def _repeated(records, times=1):
    return [record for record, count in Counter(records).items() if count > times]


def _backward(records, position):
    return [now for before, now in zip(records, records[1:]) if position[now] < position[before]]


def _check_writes(known):
    stored = known.contents.records
    if unexpected := [record for record in stored if record not in known.sent]:
        yield from known.cases("unexpected", "stored, but never sent", unexpected)
        return
    yield from known.cases("repeated", "stored twice", _repeated(stored))
    for batch in known.collection.batches:
        if batch.counted not in (None, len(batch.records)):
            yield Violation("miscounted", f"{len(batch.records)} acknowledged as {batch.counted}")
    if known.collection.lossy:
        yield from known.cases("reordered", "stored late", _backward(stored, known.position))
    else:
        yield from _check_batches(known)


def _check_batches(known):
    lost, torn, reordered, batch_of = [], [], [], {}
    for batch in known.collection.batches:
        there = [each.digest for each in batch.records if each.digest in known.kept]
        if batch.acknowledged != NEVER:
            lost += [each.digest for each in batch.records if each.digest not in known.kept]
        elif len(there) < len(batch.records):
            torn += there
        reordered += _backward(there, known.position)
        batch_of.update(dict.fromkeys(there, batch))
    # Whoever wrote them, a batch precedes every batch that began after its acknowledgement.
    latest_begun = -NEVER
    for record in known.order:
        if batch_of[record].acknowledged < latest_begun:
            reordered.append(record)
        latest_begun = max(latest_begun, batch_of[record].begun)
    yield from known.cases("lost", "acknowledged, but not stored", lost)
    yield from known.cases("torn", "stored without the rest of their batch", torn)
    yield from known.cases("reordered", "stored out of order", reordered)


def _check_removals(known, now):
    back = (record for record in known.contents.records if known.erased_before(record, NEVER))
    yield from known.cases("unerased", "erased, but stored", back)
    expired = [
        record
        for record in known.order
        if record not in known.kept and known.sent[record].user not in known.erased_at
    ]
    if expired and not _may_have_expired(known, expired[-1], now):
        yield from known.cases("lost", "gone for no reason", expired[-1:])


def _may_have_expired(known, record, now):
    """Retention takes the oldest records, and no more of them than it must."""
    collection, position = known.collection, known.position[record]
    if not known.kept.isdisjoint(known.order[:position]):
        return False
    bytes_with_it = sum(known.sent[each].size for each in known.order[position:])
    if collection.max_bytes is not None and bytes_with_it > collection.max_bytes:
        return True
    begun = next(batch.begun for batch in collection.batches if known.sent[record] in batch.records)
    return collection.max_age is not None and now - begun >= collection.max_age


def check_totals(final):
    total = sum(len(contents.records) for contents in final.collections.values())
    yield from _check_counts(final.record_counts, total, "records in the store")
    for problem in final.problems:
        yield Violation("damaged", problem)


def _check_counters(known):
    contents = known.contents
    yield from _check_counts(contents.record_counts, len(contents.records), "records")
    size = sum(known.sent[record].size for record in contents.records)
    yield from _check_counts({"list": contents.listed_bytes}, size, "bytes")


def _check_counts(counts, actual, what):
    for command, count in counts.items():
        if count != actual:
            yield Violation("miscounted", f"`{command}` gives {count:,} for {actual:,} {what}")


def _check_files(known, inspections):
    for inspection in inspections:
        for user, time in known.erased_at.items():
            if time < inspection.time and user in inspection.users:
                yield Violation("leaked", f"erased user {user} is in the store's files")
                return
    # The search for erased records proves something only if it finds the records that are kept.
    unseen = (each for each in known.kept if known.sent[each].user not in inspections[-1].users)
    yield from known.cases("unsearchable", "stored, but not found in the files", unseen)


def _check_clients(known):
    collection = known.collection
    for read in collection.reads:
        yield from _check_coverage(known, read, read.segments, read.shard, not read.shuffled)
    for cursor in collection.cursors:
        yield from _check_cursor(known, cursor)
    for replay in collection.replays:
        if [each for each in replay.resumed if each in known.kept] != list(replay.unbroken):
            yield Violation("diverged", "a resumed shuffle is not the unbroken one")
    for probe in collection.probes:
        start = known.position[probe.after] + 1
        if list(probe.records) != known.order[start : start + probe.limit]:
            yield Violation("diverged", f"a token does not resume at position {start}")


def _check_cursor(known, cursor):
    """The state that a reader gets shows which commits took effect. The records must agree."""
    state, in_doubt, committed = None, None, []
    for event in cursor.events:
        if isinstance(event, Opening):
            if in_doubt is not None and event.state == in_doubt.state:
                state, committed = in_doubt.state, committed + in_doubt.segments
            in_doubt = None
            if event.state != state:
                yield Violation("stale", f"{cursor.name} has not the state of its last commit")
                return
        elif event.acknowledged:
            state = event.state
            committed += event.segments
        else:
            in_doubt = event
    yield from _check_coverage(known, cursor, committed, (0, 1), in_order=False)


def _check_coverage(known, client, segments, shard, in_order):
    """Each selected record must come once per epoch, or be reported to the client as missed."""
    name, (index, shards) = client.name, shard
    delivered = [record for segment in segments for record in segment.records]
    in_shard = known.order[index::shards]
    wanted = [r for r in in_shard if client.labels is None or known.sent[r].label in client.labels]
    times, selected = Counter(delivered), set(wanted)
    if unexpected := [record for record in times if record not in selected]:
        yield from known.cases("unexpected", f"{name} got what it did not select", unexpected)
        return
    yield from known.cases("repeated", f"{name} got again", _repeated(delivered, client.epochs))
    if in_order:
        late = _backward(delivered, known.position)
        yield from known.cases("reordered", f"{name} got late", late)
    erased = (r for each in segments for r in each.records if known.erased_before(r, each.begun))
    yield from known.cases("unerased", f"{name} got after their erasure", erased)

    short = [record for record in wanted if times[record] < client.epochs]
    yield from known.cases("skipped", f"{name} did not get", (r for r in short if r in known.kept))
    # A filter cannot be tried on a record that is gone, so those that it would refuse count too.
    least = sum(client.epochs - times[record] for record in short if record not in known.kept)
    refused = sum(record not in selected and record not in known.kept for record in in_shard)
    told = sum(segment.missed for segment in segments)
    if not least <= told <= least + refused * client.epochs:
        yield Violation("unreported", f"{name} missed {least:,} records, and was told of {told:,}")
