"""What one host remembers of a task, and how it learns which of its records were used.

There is no transaction across hosts. Instead, each attempt at a round has a random id, and a model
comes with its *history*: the ids of the attempts that made it. Before a host sends an update, it
writes down the attempt's id and the token after the records that it trained on. Those records count
as used exactly if that id is in the history that the hosts agree on later.
"""

from __future__ import annotations

import json
import time
from contextlib import closing
from datetime import timedelta
from typing import NamedTuple

from .._client import Client
from .._data.record import TrainingExampleRecord
from .._errors import FailedPreconditionError
from .._reading.commit import commit
from .._reading.read_buffer import ReadBuffer
from .._reading.selection import Selection
from .._reading.stream import Stream
from ..proto import protocol_pb2 as wire

# A host can go back this many of its own contributions, if the others turn out not to have them.
_REMEMBERED = 100


class Contribution(NamedTuple):
    attempt: int
    round: int
    unix_ms: int
    records: int
    token: str
    """The token after the records."""
    total_records: int
    """The records of this contribution and of all before it."""


class Journal:
    """The cursors TASK, which has the model, and TASK.sent, and the collection's ledger.

    A loader's kind of cursor is used, because it can be moved to a token of any read.
    """

    def __init__(self, client: Client, collection: str, task: str) -> None:
        """Fences out any other trainer of the task on this host."""
        self._client, self._collection, self._task = client, collection, task
        self._ledger = f"{collection}.ledger"
        for name in (collection, self._ledger):
            client.append(name, [])  # A new host may have neither yet.
        self._leases: dict[str, bytes] = {}
        self.checkpoint = self._claim(task)
        """The model and its history, as they were when the journal was opened."""
        sent = json.loads(self._claim(f"{task}.sent") or "[]")
        self._sent = [Contribution(*each) for each in sent]
        self.last_used: Contribution | None = None
        """The latest contribution that is in the model. It is known after `settle`."""

    def contributed_within(self, interval: timedelta) -> bool:
        """An update counts once it has been sent, even if its round failed."""
        if (
            self._sent
            and 0 <= time.time() - self._sent[-1].unix_ms / 1000 < interval.total_seconds()
        ):
            return True
        recent = Selection(since=interval, where=f'task == "{self._task}"')
        return self._client.count(self._ledger, recent) > 0

    def prepare(self, attempt: int, number: int, records: int, token: bytes) -> None:
        """Writes down a contribution that is about to be sent."""
        total = records + (self.last_used.total_records if self.last_used else 0)
        used = self._sent.index(self.last_used) if self.last_used else 0
        now = time.time_ns() // 1_000_000
        self._sent = self._sent[max(used - _REMEMBERED, 0) :]
        self._sent.append(Contribution(attempt, number, now, records, token.decode(), total))
        self._commit(f"{self._task}.sent", json.dumps(self._sent).encode(), wire.LoaderPosition())

    def settle(self, history: list[int], checkpoint: bytes) -> None:
        """Stores a model that the hosts agree on, and moves past the records that are in it."""
        before, self.last_used = self.last_used, None
        position = wire.LoaderPosition(epoch=len(history))
        for each in self._sent:
            if history[each.round - 1 : each.round] == [each.attempt]:
                self.last_used = each
                position.token, position.records = each.token.encode(), each.total_records
        if (
            self._sent
            and not self.last_used
            and self._sent[0].total_records > self._sent[0].records
        ):
            raise FailedPreconditionError(
                f"the hosts' model has none of this host's last {_REMEMBERED} contributions; to "
                f"start again from the first record, delete the cursor '{self._task}.sent'"
            )
        self._commit(self._task, checkpoint, position)
        if self.last_used is not None and self.last_used != before:
            self._enter_in_ledger(self.last_used)

    def _enter_in_ledger(self, used: Contribution) -> None:
        entry = {
            "task": self._task,
            "round": used.round,
            "time": used.unix_ms,
            "records": used.records,
        }
        # The token makes it safe to enter the same contribution again after a restart.
        record = TrainingExampleRecord.of(entry, f"{self._task}/{used.attempt:016x}")
        self._client.append(self._ledger, [record])

    def _claim(self, cursor: str) -> bytes | None:
        selection = wire.Selection(
            cursor=cursor, shuffle=0, replay=True, loader_access=wire.Selection.LOADER_CLAIM
        )
        read = wire.Read(
            collection=self._collection,
            selection=selection,
            limit=0,
            state_delivery=wire.Read.STATE_IN_PARTS,
        )
        with closing(Stream(self._client._endpoint, read)) as stream:
            opened = ReadBuffer(stream).open()
        if not opened.HasField("loader_position"):
            raise FailedPreconditionError("this daemon is too old for a federated task; upgrade it")
        self._leases[cursor] = opened.token
        return opened.cursor_state or None

    def _commit(self, cursor: str, state: bytes, position: wire.LoaderPosition) -> None:
        held = self._collection, cursor, [self._leases[cursor]]
        commit(self._client._channel, [held], state, position)
