"""Federated averaging on `torch.distributed`: each host trains on its own daemon's examples.

    task = exampled.federated.Task(client, "clicks", "ranker", model, records=500, batch_size=32)
    while task.finished_rounds < 100:
        if not task.run_round(train).hosts:
            time.sleep(60)

Only model updates and counts cross between hosts. This is neither secure aggregation nor
differential privacy.
"""

from __future__ import annotations

import io
import secrets
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from ._client import Client
from ._data.batch import Batch
from ._data.schema import SchemaLike
from ._errors import FailedPreconditionError, InvalidArgumentError
from ._federated.averaging import averaged, snapshot, update_since
from ._federated.journal import Journal
from ._notices import skipped_notice
from ._reading.selection import Selection

__all__ = ["Round", "Task"]


@dataclass(frozen=True)
class Round:
    """The outcome of `Task.run_round`."""

    hosts: int
    """How many hosts contributed. If none did, the round is still to be done."""
    records: int
    """How many records they trained on together."""
    own_records: int
    declined: str | None
    """Why this host contributed nothing, if it did not."""


class Task:
    """One model that all hosts of a process group train together, in rounds.

    Every host makes its Task at the same point, and calls `run_round` equally often. After any
    exception, let the process end, so that torchrun starts all hosts again.
    """

    def __init__(
        self,
        client: Client,
        collection: str,
        name: str,
        model: Any,
        *,
        records: int,
        batch_size: int,
        min_records: int | None = None,
        schema: SchemaLike | None = None,
        where: str | None = None,
        clip: float | None = None,
        min_interval: timedelta | None = None,
        conditions: Callable[[], bool] = lambda: True,
        group: Any = None,
    ) -> None:
        """Agrees with the other hosts on the last finished round, and loads its weights.

        In a round, this host trains on up to `records` that it has not contributed yet, and that
        match `where`. It declines if it has fewer than `min_records` (by default `records`), if its
        last contribution to a task of this `name` is more recent than `min_interval`, or unless
        `conditions()` holds both before and after training. `clip` limits the L2 norm of the change
        in its parameters. The process `group` must take tensors on the CPU, as gloo does.
        """
        self._min_records = records if min_records is None else min_records
        if not 1 <= self._min_records <= records:
            raise InvalidArgumentError(
                f"min_records must be from 1 to {records}, not {min_records}"
            )
        if clip is not None and not clip > 0:
            raise InvalidArgumentError(f"clip must be above 0, not {clip}")
        if not isinstance(min_interval, timedelta | None):
            raise TypeError("min_interval takes a timedelta")
        self._client, self._collection, self._model, self._group = client, collection, model, group
        self._records, self._batch_size, self._schema = records, batch_size, schema
        self._selection = Selection(shuffle=0, where=where)
        self._clip, self._min_interval, self._conditions = clip, min_interval, conditions
        self._journal = Journal(client, collection, name)
        self._history: list[int] = []
        self._in_doubt = False
        self._join(name)

    @property
    def finished_rounds(self) -> int:
        """How many rounds are in the model. It is the same on every host."""
        return len(self._history)

    def run_round(self, train: Callable[[list[Batch]], object]) -> Round:
        """Has `train` change the model with this host's batches, and then averages the changes.

        When it returns, the new model is on this host's disk, and the records count as used.
        """
        if self._in_doubt:
            raise FailedPreconditionError("a round has failed; make a new Task on every host")
        self._in_doubt = True
        start = snapshot(self._model)
        try:
            declined, update, records, token = self._train_here(train, start)
        finally:
            self._model.load_state_dict(start)
        sums = torch.tensor([declined is None, records, secrets.randbits(48)], dtype=torch.int64)
        dist.all_reduce(sums, group=self._group)
        hosts, total, attempt = sums.tolist()
        if hosts:
            if records:
                self._journal.prepare(attempt, self.finished_rounds + 1, records, token)
            self._model.load_state_dict(averaged(start, update, records / total, self._group))
            self._history.append(attempt)
            self._journal.settle(self._history, self._checkpoint())
        self._in_doubt = False
        return Round(hosts, total, records, declined)

    def _train_here(
        self, train: Callable[[list[Batch]], object], start: dict[str, Any]
    ) -> tuple[str | None, Any, int, bytes]:
        """Returns a reason to decline, or the update, its records, and the token after them."""
        if self._min_interval and self._journal.contributed_within(self._min_interval):
            return "too soon", None, 0, b""
        if not self._conditions():
            return "conditions", None, 0, b""
        batches, records, token = self._next_batches()
        if records < self._min_records:
            return "too little data", None, 0, b""
        train(batches)
        if not self._conditions():
            return "conditions", None, 0, b""
        if (update := update_since(start, self._model, self._clip)) is None:
            return "diverged", None, 0, b""
        return None, update, records, token

    def _next_batches(self) -> tuple[list[Batch], int, bytes]:
        """Reads the rest of the last shuffled range, and then a range of what has arrived since."""
        batches: list[Batch] = []
        used = self._journal.last_used
        token, records = used.token.encode() if used else b"", 0
        # A new host has no records, and perhaps no schema either.
        for _ in range(2 if self._client.count(self._collection) else 0):
            with self._client.read_tensors(
                self._collection,
                replace(self._selection, after=token),
                schema=self._schema,
                batch_size=self._batch_size,
                limit=self._records - records,
                skip_invalid=True,  # Or one record would stop every host.
            ) as reader:
                batches += reader
                token, records = reader.token, sum(batch.rows for batch in batches)
            if reader.skipped:
                self._client._endpoint.notify(skipped_notice(reader.skipped))
            if records == self._records:
                break
        return batches, records, token

    def _join(self, name: str) -> None:
        """Takes the model from the host with the longest history."""
        if self._journal.checkpoint is not None:
            try:
                self._load(self._journal.checkpoint)
            except RuntimeError as cause:
                raise FailedPreconditionError(
                    f"task {name!r} was begun with another model; give this one a new name: {cause}"
                ) from None
        shapes = [(key, tuple(each.shape)) for key, each in self._model.state_dict().items()]
        signature = zlib.crc32(repr((name, shapes)).encode())
        checkpoint = self._checkpoint()
        own = torch.tensor(
            [self.finished_rounds, sum(self._history[-1:]), len(checkpoint), signature]
        )
        everyone = [torch.empty_like(own) for _ in range(dist.get_world_size(self._group))]
        dist.all_gather(everyone, own, group=self._group)
        if others := [rank for rank, each in enumerate(everyone) if each[3] != signature]:
            raise FailedPreconditionError(
                f"the hosts of rank {others} have another model, or a task that is not {name!r}"
            )
        leader = max(range(len(everyone)), key=lambda rank: tuple(everyone[rank][:2].tolist()))
        data = bytearray(
            checkpoint if leader == dist.get_rank(self._group) else int(everyone[leader][2])
        )
        source = leader if self._group is None else dist.get_global_rank(self._group, leader)
        dist.broadcast(torch.frombuffer(data, dtype=torch.uint8), source, group=self._group)
        self._load(bytes(data))
        self._journal.settle(self._history, bytes(data))

    def _checkpoint(self) -> bytes:
        file = io.BytesIO()
        history = torch.tensor(self._history, dtype=torch.int64)
        torch.save({"history": history, "model": snapshot(self._model)}, file)
        return file.getvalue()

    def _load(self, checkpoint: bytes) -> None:
        saved = torch.load(io.BytesIO(checkpoint), weights_only=True)
        self._model.load_state_dict(saved["model"])
        self._history = saved["history"].tolist()
