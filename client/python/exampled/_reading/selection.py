"""Which records to read, and in what order."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta, timezone
from numbers import Integral, Real
from typing import Any, Literal

from .._data.example import as_bytes
from .._data.record import Token
from .._errors import InvalidArgumentError
from ..proto import protocol_pb2 as wire

FOREVER: Literal["forever"] = "forever"

Moment = datetime | timedelta

_EPOCH = datetime.fromtimestamp(0, timezone.utc)
_MILLISECOND = timedelta(milliseconds=1)


@dataclass(frozen=True)
class Window:
    """The shape of windows of consecutive records. See `Selection.window`."""

    length: int
    stride: int | None = None
    """How many records lie between the starts of two windows. The default is `length`."""
    within: str | None = None
    """Keeps each window to the records that have one value of this feature."""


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
    balance: str | None = None
    """Take each value of this feature in turn, however many records it has."""
    weights: Mapping[Any, float] | None = None
    """Give these values of `balance` more or fewer turns than the others, whose weight is 1."""
    window: Window | None = None
    """Deliver windows of consecutive records. Limits, counts and batches are then in windows."""
    rehearse: float | None = None
    """Mix the range's records with draws from earlier ones, which are this share of all."""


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
            ordering=_ordering_to_wire(selection),
        )
    except (TypeError, ValueError) as cause:
        raise InvalidArgumentError(f"{selection} is not valid: {cause}") from None


def options_from_wire(message: wire.Selection) -> Selection:
    """Decodes the options that a cursor remembers. The values that have weights come as text."""
    ordering, window = message.ordering, message.ordering.window
    weights = {
        each.value.decode(errors="surrogateescape"): each.weight for each in ordering.weights
    }
    return Selection(
        since=_moment_from_wire(message.since),
        until=_moment_from_wire(message.until),
        shuffle=message.shuffle if message.HasField("shuffle") else None,
        epochs=(message.epochs or FOREVER) if message.HasField("epochs") else None,
        replay=message.replay,
        where=message.where or None,
        balance=ordering.balance or None,
        weights=weights or None,
        window=Window(window.length, window.stride or None, window.within or None)
        if ordering.HasField("window")
        else None,
        rehearse=ordering.rehearse if ordering.HasField("rehearse") else None,
    )


def time_from_wire(unix_ms: int) -> datetime | None:
    return _EPOCH + unix_ms * _MILLISECOND if unix_ms else None


def _ordering_to_wire(selection: Selection) -> wire.Ordering | None:
    window = selection.window
    if selection.balance == "":
        raise ValueError("`balance` must name a feature")
    if not isinstance(window, Window | None):
        raise TypeError("`window` takes an exampled.Window")
    if window and (window.stride == 0 or window.within == ""):
        raise ValueError("leave a window's `stride` or `within` out, instead of making it empty")
    if not isinstance(selection.weights, Mapping | None):
        raise TypeError("`weights` maps values to their weights")
    ordering = wire.Ordering(
        balance=selection.balance,
        weights=[
            wire.Weight(value=_value_to_wire(value), weight=float(weight))
            for value, weight in (selection.weights or {}).items()
        ],
        window=None if window is None else wire.Window(**asdict(window)),
        rehearse=selection.rehearse,
    )
    return ordering if ordering.ByteSize() else None


def _value_to_wire(value: Any) -> bytes:
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, Real):
        value = str(int(value) if isinstance(value, Integral) else float(value))
    return value.encode(errors="surrogateescape") if isinstance(value, str) else as_bytes(value)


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
