"""Which records to read, and in what order."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Literal

from .._data.example import as_bytes
from .._data.record import Token
from .._errors import InvalidArgumentError
from ..proto import protocol_pb2 as wire

FOREVER: Literal["forever"] = "forever"

Moment = datetime | timedelta

_EPOCH = datetime.fromtimestamp(0, timezone.utc)
_MILLISECOND = timedelta(milliseconds=1)


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The records of a read and their order. By default, all that are there, as they arrived."""

    after: Token | None = None
    """Resume right after this token. A token holds its read's order, but not the filter."""
    cursor: str | None = None
    """Start where this cursor was last committed, and fence out its shard's earlier reader."""
    follow: bool = False
    """Wait for more records instead of ending."""
    since: Moment | None = None
    """Only records that arrived at or after this time, or within this age."""
    until: Moment | None = None
    """Only records that arrived before this time, or are older than this age."""
    shuffle: int | None = None
    """The seed of a permutation of the whole range, different in each epoch."""
    epochs: int | Literal["forever"] | None = None
    """How many passes to make over the range; `FOREVER` for no end. The default is 1."""
    replay: bool = False
    """After an end token, read all from `since` to `until` again, instead of what is new."""
    shard: tuple[int, int] | None = None
    """(i, n) reads every nth record of the order, starting with number i, counting from 0."""
    where: str | None = None
    """A filter such as "label in (1, 3) and bucket(user, 100) < 90"."""


def selection_to_wire(selection: Selection) -> wire.Selection:
    # On the wire 0 means for ever, which a computed number of epochs must never do by accident.
    if isinstance(selection.epochs, int) and selection.epochs < 1:
        raise InvalidArgumentError("epochs must be at least 1, or exampled.FOREVER")
    shard = selection.shard
    try:
        return wire.Selection(
            after=as_bytes(selection.after or b""),
            cursor=selection.cursor,
            follow=selection.follow,
            since=_moment_to_wire(selection.since),
            until=_moment_to_wire(selection.until),
            shuffle=selection.shuffle,
            epochs=0 if selection.epochs == "forever" else selection.epochs,
            replay=selection.replay,
            shard=None if shard is None else wire.Shard(index=shard[0], count=shard[1]),
            where=selection.where,
        )
    except (TypeError, ValueError) as cause:
        raise InvalidArgumentError(f"{selection} is not valid: {cause}") from None


def options_from_wire(message: wire.Selection) -> Selection:
    """Decodes the options that a cursor remembers."""
    return Selection(
        since=_moment_from_wire(message.since),
        until=_moment_from_wire(message.until),
        shuffle=message.shuffle if message.HasField("shuffle") else None,
        epochs=(message.epochs or FOREVER) if message.HasField("epochs") else None,
        replay=message.replay,
        where=message.where or None,
    )


def time_from_wire(unix_ms: int) -> datetime | None:
    return _EPOCH + unix_ms * _MILLISECOND if unix_ms else None


def _moment_to_wire(moment: Moment | None) -> wire.Moment | None:
    if moment is None:
        return None
    if isinstance(moment, timedelta):
        return wire.Moment(age_ms=moment // _MILLISECOND)
    if isinstance(moment, datetime):
        return wire.Moment(unix_ms=-((_EPOCH - moment.astimezone()) // _MILLISECOND))
    raise TypeError("`since` and `until` take a datetime or a timedelta")


def _moment_from_wire(message: wire.Moment) -> Moment | None:
    if message.HasField("age_ms"):
        return message.age_ms * _MILLISECOND
    return time_from_wire(message.unix_ms)
