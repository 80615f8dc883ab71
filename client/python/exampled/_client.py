"""The Client class, through which a program makes every request of the daemon."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import repeat
from typing import Any

from numpy.typing import ArrayLike

from ._connection.channel import Channel, Endpoint
from ._connection.frame_socket import default_socket
from ._data.encoder import Encoder, default_encoder
from ._data.example import Example
from ._data.record import (
    Appendable,
    Token,
    TrainingExampleRecord,
    record_to_wire,
    records_from_wire,
)
from ._data.schema import KINDS, Schema, SchemaLike, schema_from_wire, schema_to_wire
from ._errors import (
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    Refusal,
)
from ._limits import MAX_BATCH_RECORDS
from ._notices import removed_notice
from ._reading.commit import CursorTokens, commit, token_list
from ._reading.read_buffer import ReadBuffer
from ._reading.reader import Reader, TensorReader
from ._reading.sampler import Sampler
from ._reading.sampling import (
    Sample,
    SampledBatch,
    draw_records,
    priority_requests,
    sample_request,
    tensor_sample_request,
)
from ._reading.selection import Moment, Selection, selection_to_wire
from ._reading.stream import Stream
from ._reading.tensor_options import tensor_options
from ._reports import (
    AppendCounts,
    CollectionInfo,
    CursorInfo,
    DaemonStatus,
    collection_from_wire,
    counts_between,
    cursor_from_wire,
    status_from_wire,
    value_counts_from_wire,
)
from ._tables import require_pyarrow
from ._writing.batch_sender import anonymous_source
from ._writing.event_log import EventLog
from ._writing.record_queue import RecordQueue
from ._writing.writer import Writer
from .proto import protocol_pb2 as wire

_ALL = Selection()
# How many tokens `get` sends in one request. They fit even if each has the largest size.
_TOKENS_AT_ONCE = 512
# In seconds. It is enough for a daemon to restart.
_SCHEMA_WAIT = 2.0
# How many collections' schemas and kinds a client remembers.
_MAX_ENCODERS = 256


class Client:
    """A connection to the daemon, and the maker of readers, writers and event logs.

    It is for one thread at a time, and a forked child may go on using it. Its readers, writers and
    event logs have their own connections, and may outlive it.

    Calls are retried if the daemon restarts. The exceptions are `delete`, `delete_cursor` and
    `erase` without tokens, which are not idempotent, and raise UnavailableError if the answer was
    lost.
    """

    def __init__(
        self,
        socket: str | os.PathLike[str] | None = None,
        *,
        retry_for: float = 30,
        on_notice: Callable[[str], None] | None = None,
    ) -> None:
        """Connects, and raises UnavailableError at once if no daemon is listening.

        `socket` defaults to $EXAMPLED_SOCKET, then to the user's socket, then to the system's.
        `retry_for` is how many seconds to keep trying once the daemon has gone away or stopped
        answering. With `math.inf`, a writer also waits for room on a full disk. Warnings go to
        `on_notice`, or else to the logger "exampled".
        """
        self.socket = os.path.abspath(socket or default_socket())
        self._endpoint = Endpoint(self.socket, retry_for, on_notice)
        self._channel = Channel(self._endpoint)
        # `append` numbers its batches under an anonymous source, so that resending is idempotent.
        # This holds the source and its counts so far, by process and collection.
        self._sources: dict[tuple[int, str], tuple[wire.Source, wire.AppendCounts]] = {}
        self._encoders: dict[str, Encoder] = {}
        self._channel.connect()

    def close(self) -> None:
        self._channel.disconnect()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def append(self, collection: str, examples: Iterable[Appendable]) -> AppendCounts:
        """Stores up to 4 MiB of examples or records, all or none, and waits for the disk."""
        if isinstance(examples, (Mapping, bytes, str)):
            raise TypeError("give a list of examples, even of one")
        if hasattr(examples, "columns") and hasattr(examples, "shape"):
            raise TypeError("give a table to append_table")
        # The schema is looked up once, and again if it has arrays or may have gained some. An
        # iterator cannot be encoded a second time, since it may reuse its buffers.
        known = self._encoders.get(collection) if isinstance(examples, (list, tuple)) else None
        look_up = cache(partial(self._encoder, collection, self._channel))
        if known is None or known.declared:
            counts = self._append(_append_request(collection, examples, look_up))
        else:
            plain = known
            try:
                counts = self._append(_append_request(collection, examples, lambda: plain))
            except InvalidArgumentError as error:
                if error.refusal is None or not look_up().declared:
                    raise
                counts = self._append(_append_request(collection, examples, look_up))
        return self._noting_removed(counts)

    def replace(
        self,
        collection: str,
        corrections: Mapping[Token, Example] | Iterable[TrainingExampleRecord],
    ) -> AppendCounts:
        """Corrects up to 1,024 records, all or none. Each is named by any token that it has had.

        The old record is erased, and the new one comes last in the collection, so cursors see it as
        new. A producer's token that is unknown is stored as a new record.
        """
        encoder = self._encoder(collection, self._channel)
        append = wire.Append(collection=collection, replace=True)
        pairs = (
            corrections.items()
            if isinstance(corrections, Mapping)
            else zip(repeat(None), corrections)
        )
        for index, (token, example) in enumerate(pairs):
            try:
                append.records.append(record_to_wire(example, encoder, token))
            except InvalidArgumentError as cause:
                raise _refused(index, cause) from None
        return self._noting_removed(self._append(append))

    def append_table(
        self,
        collection: str,
        table: Any,
        *,
        token_column: str | None = None,
        skip_invalid: bool = False,
    ) -> AppendCounts:
        """Stores each row of a pandas DataFrame, or of anything with `__arrow_c_stream__`.

        Each column gets one kind, and its nulls are left out. `token_column` names the column with
        the rows' tokens, which is `_token` if there is one. The first row that is too large or does
        not fit the schema raises, with the rows before it stored, unless `skip_invalid` is set.
        """
        require_pyarrow()
        from ._tables.appender import TableAppender

        return TableAppender(self, collection, token_column, skip_invalid).append_table(table)

    def writer(
        self,
        collection: str,
        *,
        source: Token | None = None,
        skip_invalid: bool = False,
        on_refusal: Callable[[Refusal], None] | None = None,
        max_delay: float = 0.01,
        max_queued_bytes: int = 8 << 20,
    ) -> Writer:
        """Returns a Writer, which stores any number of records in pipelined batches.

        `source` names where the records come from, so that a later run can go on from this one's
        offset (`Writer.start_position`). It fences out any other writer of that source.

        With `skip_invalid`, the writer goes on past records that the daemon refuses. `on_refusal`
        is called for the first 100 refusals of each batch. It runs on the writer's thread, and
        must not call the writer.

        A record waits at most `max_delay` seconds for others to share its disk sync. Appending
        waits while `max_queued_bytes` are unacknowledged.

        The writer encodes the arrays and sequences that the collection's schema has now.
        """
        header = wire.Append(collection=collection, skip_invalid=skip_invalid)
        queue = RecordQueue(max_delay, max_queued_bytes)
        # A writer works while the daemon is away, so it does not wait long for the schema.
        impatient = replace(self._endpoint, retry_for=min(self._endpoint.retry_for, _SCHEMA_WAIT))
        encoder = self._encoders.get(collection) or Encoder(self._endpoint.notify, kinds={})
        with suppress(Error):
            encoder = self._encoder(collection, Channel(impatient))
        return Writer(self._endpoint, header, queue, source, on_refusal, encoder)

    def read(
        self,
        collection: str,
        selection: Selection = _ALL,
        *,
        batch_size: int = 256,
        limit: int | None = None,
        refresh: bool = False,
        min_records: int = 0,
    ) -> Reader:
        """Returns an iterator over the selected records.

        `limit` ends it after that many records. `refresh` first runs the collection's workers. If
        fewer than `min_records` are selected, this raises FailedPreconditionError.
        """
        read = _read(collection, selection, batch_size, limit, refresh, min_records)
        return Reader(self._open(read))

    def read_tensors(
        self,
        collection: str,
        selection: Selection = _ALL,
        *,
        schema: SchemaLike | None = None,
        batch_size: int = 256,
        skip_invalid: bool = False,
        limit: int | None = None,
        refresh: bool = False,
        min_records: int = 0,
        tokens: bool = False,
    ) -> TensorReader:
        """Returns an iterator over batches of tensors, which the daemon parses from the records.

        `schema` defaults to the collection's. Every batch but the last has `batch_size` rows. A
        record that does not fit the schema raises, unless `skip_invalid` is set. With `tokens`,
        each batch has its rows' tokens. The other arguments are as for `read`.
        """
        read = _read(collection, selection, batch_size, limit, refresh, min_records)
        read.tensors.CopyFrom(tensor_options(schema, skip_invalid=skip_invalid, tokens=tokens))
        return TensorReader(self._open(read))

    def read_table(
        self,
        collection: str,
        selection: Selection = _ALL,
        *,
        tokens: bool = False,
        limit: int | None = None,
    ) -> Any:
        """Returns the selected records as a `pyarrow.RecordBatchReader`, a column for each feature.

        It first goes through the records once, to find the columns and their types, so the read
        must have an end. `tokens` adds the columns `_token` and `_arrived`.
        """
        require_pyarrow()
        from ._tables.table_read import TableRead

        return TableRead(self, collection, selection, tokens, limit).batches()

    def get(
        self, collection: str, tokens: Iterable[Token], *, skip_missing: bool = False
    ) -> list[TrainingExampleRecord]:
        """Returns the record of each token, which may be its producer's or one from a read.

        A record that is gone or unknown raises NotFoundError, or is left out with `skip_missing`.
        """
        wanted, answered = token_list(tokens), 0
        records: list[TrainingExampleRecord] = []
        while rest := wanted[answered : answered + _TOKENS_AT_ONCE]:
            get = wire.Get(collection=collection, tokens=rest, skip_missing=skip_missing)
            batch = self._call(get=get).batch
            records += records_from_wire(batch)
            answered += batch.tokens_answered if skip_missing else len(batch.records)
        return records

    def sample(
        self, collection: str, draws: int, *, priority_exponent: float = 0, seed: int | None = None
    ) -> Sample:
        """Draws records at random, with replacement, from those that are stored now.

        A record's chance is in proportion to its priority raised to `priority_exponent`, so by
        default all have the same. With a `seed`, the same records and priorities give the same
        draws.
        """
        return draw_records(
            self._channel, sample_request(collection, draws, priority_exponent, seed)
        )

    def sample_tensors(
        self,
        collection: str,
        draws: int,
        *,
        schema: SchemaLike | None = None,
        priority_exponent: float = 0,
        seed: int | None = None,
    ) -> SampledBatch:
        """Works like `sample`, but returns one batch of tensors, as `read_tensors` does."""
        request = tensor_sample_request(collection, draws, schema, priority_exponent, seed)
        return SampledBatch(
            self._channel.call(request).tensors, self._channel.buffer, request.sample.tensors.schema
        )

    def set_priorities(
        self, collection: str, tokens: Iterable[Token], priorities: ArrayLike
    ) -> int:
        """Sets records' priorities for this user's samples, and returns how many records are gone.

        A record that has not been given one has the highest that had been set when it arrived.
        """
        requests = priority_requests(collection, tokens, priorities)
        return sum(self._channel.call(request).priorities_set.skipped for request in requests)

    def sampler(
        self,
        collection: str,
        draws: int,
        *,
        schema: SchemaLike | None = None,
        priority_exponent: float = 0,
        seed: int | None = None,
    ) -> Sampler:
        """Returns an endless iterator of the batches of `sample_tensors`, which draws one ahead."""
        request = tensor_sample_request(collection, draws, schema, priority_exponent, seed)
        return Sampler(self._endpoint, request)

    def pin(self, collection: str, selection: Selection = _ALL) -> bytes:
        """Returns a token that fixes the selection's range. Shards that start after it share it."""
        pin = wire.Pin(collection=collection, selection=selection_to_wire(selection))
        return self._call(pin=pin).pinned.token

    def count(self, collection: str, selection: Selection = _ALL, *, scan: bool = True) -> int:
        """Returns exactly how many records a read would deliver.

        Raises FailedPreconditionError if the read is endless, or if a filter makes it necessary
        to read the examples and `scan` is false.
        """
        count = wire.Count(collection=collection, selection=selection_to_wire(selection), scan=scan)
        count.options.compute_level = wire.CardinalityOptions.CARDINALITY_COMPUTE_MODERATE
        cardinality = self._call(count=count).counted.cardinality
        if cardinality == -1:
            raise FailedPreconditionError(
                "this selection is endless; count it without `follow` or endless epochs"
            )
        if cardinality < 0:
            raise FailedPreconditionError("counting this selection takes a scan; pass scan=True")
        return cardinality

    def count_by(
        self, collection: str, feature: str, selection: Selection = _ALL
    ) -> dict[Any, int]:
        """Returns how many of the selected records have each value, the commonest value first.

        A list of several values is a tuple, and None stands for the records that lack the feature.
        """
        count = wire.CountBy(
            collection=collection, selection=selection_to_wire(selection), feature=feature
        )
        return value_counts_from_wire(self._call(count_by=count).value_counts, feature)

    def compare(
        self, collection: str, selection: Selection, baseline: Selection = _ALL
    ) -> dict[str, Any]:
        """Ranks the features by drift, as `examplectl describe --compare --json` prints them."""
        describe = wire.Describe(
            collection=collection,
            selection=selection_to_wire(selection),
            baseline=selection_to_wire(baseline),
        )
        describe.baseline.SetInParent()
        return dict(json.loads(self._call(describe=describe).description.json))

    def describe(self, collection: str, selection: Selection = _ALL) -> dict[str, Any]:
        """Returns statistics of each feature, as `examplectl describe --json` prints them."""
        describe = wire.Describe(collection=collection, selection=selection_to_wire(selection))
        return dict(json.loads(self._call(describe=describe).description.json))

    def set_schema(self, collection: str, schema: SchemaLike, *, force: bool = False) -> None:
        """Sets the collection's schema. From now on, appends that do not fit it are refused.

        If stored records do not fit, this raises FailedPreconditionError unless `force` is set.
        """
        serialized = schema_to_wire(schema)
        self._call(set_schema=wire.SetSchema(collection=collection, schema=serialized, force=force))
        self._encoders.pop(collection, None)

    def delete_schema(self, collection: str) -> None:
        self._call(set_schema=wire.SetSchema(collection=collection))

    def get_schema(self, collection: str) -> Schema | None:
        reply = self._call(get_schema=wire.GetSchema(collection=collection))
        return schema_from_wire(reply.schema.schema) or None

    def infer_schema(self, collection: str, selection: Selection = _ALL) -> Schema:
        """Proposes a schema that all the selected records fit."""
        infer = wire.InferSchema(collection=collection, selection=selection_to_wire(selection))
        return schema_from_wire(self._call(infer_schema=infer).schema.schema)

    def commit(
        self, collection: str, cursor: str, tokens: Iterable[Token], state: bytes | None = None
    ) -> None:
        """Moves a cursor to the tokens of one or several shards, with `state`, all or none."""
        commit(self._channel, [(collection, cursor, tokens)], state)

    def commit_together(self, cursors: Iterable[CursorTokens], state: bytes | None = None) -> None:
        """Moves several cursors, in any collections, all or none. `state` goes with the first.

        Each is given as `(collection, cursor, tokens)`.
        """
        commit(self._channel, cursors, state)

    def cursors(self, collection: str) -> list[CursorInfo]:
        reply = self._call(list_cursors=wire.ListCursors(collection=collection))
        return [cursor_from_wire(cursor) for cursor in reply.cursors.cursors]

    def delete_cursor(self, collection: str, cursor: str) -> None:
        delete = wire.DeleteCursor(collection=collection, cursor=cursor)
        self._channel.call(wire.Request(delete_cursor=delete), idempotent=False)

    def event_log(self, run: str, first_step: int = 0) -> EventLog:
        """Opens a TensorBoard run such as "mnist/train", and drops its steps from `first_step`."""
        return EventLog(Channel(self._endpoint), run, first_step)

    def collections(self) -> list[CollectionInfo]:
        reply = self._call(list=wire.ListCollections())
        return [collection_from_wire(collection) for collection in reply.collections.collections]

    def delete(self, collection: str) -> int:
        """Deletes a collection, waits until its bytes are gone, and returns its record count."""
        request = wire.Request(delete=wire.DeleteCollection(collection=collection))
        self._encoders.pop(collection, None)
        return self._channel.call(request, idempotent=False).deleted.records

    def erase(
        self,
        collection: str,
        tokens: Iterable[Token] | None = None,
        *,
        where: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        all: bool = False,
        dry_run: bool = False,
    ) -> int:
        """Erases records, waits until their bytes are gone, and returns how many there were.

        Give up to 16,384 `tokens`, or `all`, or some of `where`, `since` and `until`. Tokens of
        records that are gone already are skipped, and nothing is erased if a token is unknown.
        """
        selection = selection_to_wire(Selection(where=where, since=since, until=until))
        erase = wire.Erase(collection=collection, selection=selection, all=all, dry_run=dry_run)
        if tokens is not None:
            erase.tokens.extend(token_list(tokens))
            if all or selection.ByteSize():
                raise InvalidArgumentError("erase either by tokens or by a selection, not by both")
            if not erase.tokens:
                return 0
        request = wire.Request(erase=erase)
        return self._channel.call(request, idempotent=tokens is not None or dry_run).deleted.records

    def status(self) -> DaemonStatus:
        return status_from_wire(self._call(status=wire.GetStatus()).status)

    def _call(self, **body: Any) -> wire.Reply:
        return self._channel.call(wire.Request(**body))

    def _noting_removed(self, counts: AppendCounts) -> AppendCounts:
        if counts.removed:
            self._endpoint.notify(removed_notice(counts.removed))
        return counts

    def _encoder(self, collection: str, channel: Channel, *, afresh: bool = False) -> Encoder:
        """Returns the collection's encoder, with its present schema."""
        encoder = None if afresh else self._encoders.get(collection)
        get = wire.GetSchema(collection=collection, with_kinds=encoder is None)
        try:
            reply = channel.call(wire.Request(get_schema=get)).schema
        except PermissionDeniedError:
            reply = wire.Schema()  # The append has the better message.
        if encoder is None:
            kinds = {feature.key: KINDS[feature.dtype] for feature in reply.kinds}
            if len(self._encoders) == _MAX_ENCODERS:
                self._encoders.clear()
            encoder = self._encoders[collection] = Encoder(self._endpoint.notify, kinds=kinds)
        encoder.use_schema(schema_from_wire(reply.schema))
        return encoder

    def _open(self, read: wire.Read) -> ReadBuffer:
        buffer = ReadBuffer(Stream(self._endpoint, read))
        if read.selection.follow:
            buffer.fetch()  # The read opens, or a notice says that it waits for its collection.
        else:
            buffer.open()
        return buffer

    def _append(self, append: wire.Append) -> AppendCounts:
        key = os.getpid(), append.collection
        # The source stays out of the dict for as long as its next sequence number is in doubt.
        source, before = self._sources.pop(key, (anonymous_source(), wire.AppendCounts()))
        append.source.CopyFrom(source)
        append.source.sequence += 1
        try:
            total = self._call(append=append).appended.source_counts
        except NotFoundError:
            if source.sequence == 0 or self._channel.reply_lost:
                raise
            return self._append(append)  # The daemon has forgotten the source, so use a new one.
        except Error as error:
            if error.refusal is not None and not self._channel.reply_lost:
                self._sources[key] = source, before  # A refused batch does not use up its number.
            raise
        source.sequence += 1
        self._sources[key] = source, total
        return counts_between(before, total)


def _append_request(
    collection: str, examples: Iterable[Appendable], encoder: Callable[[], Encoder]
) -> wire.Append:
    append = wire.Append(collection=collection)
    for index, example in enumerate(examples):
        if index == MAX_BATCH_RECORDS:
            raise InvalidArgumentError(
                f"a batch may have at most {MAX_BATCH_RECORDS:,} records; use a writer for more"
            )
        chosen = encoder() if isinstance(example, Mapping) else default_encoder
        try:
            append.records.append(record_to_wire(example, chosen))
        except InvalidArgumentError as cause:
            raise _refused(index, cause) from None
    return append


def _refused(index: int, cause: Error) -> InvalidArgumentError:
    error = InvalidArgumentError(f"record {index:,}: {cause}; nothing was stored")
    error.refusal = Refusal(index, f"is not valid: {cause}")
    return error


def _read(
    collection: str,
    selection: Selection,
    batch_size: int,
    limit: int | None,
    refresh: bool,
    min_records: int,
) -> wire.Read:
    if not 1 <= batch_size <= MAX_BATCH_RECORDS:
        raise InvalidArgumentError(f"batch_size must be from 1 to {MAX_BATCH_RECORDS:,}")
    return wire.Read(
        collection=collection,
        selection=selection_to_wire(selection),
        batch_records=batch_size,
        limit=limit,
        refresh=refresh,
        min_records=min_records,
        state_delivery=wire.Read.STATE_IN_PARTS,
    )
