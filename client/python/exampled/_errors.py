"""Exceptions: one for each status code that a caller may want to tell from the others."""

from dataclasses import dataclass

from .proto import protocol_pb2 as wire


@dataclass(frozen=True)
class Refusal:
    """A record that the daemon would not store."""

    index: int
    """Among the records given to the call or the writer, from 0."""
    reason: str
    """Reads on from the record's name: "is not a valid tf.Example: ..."."""
    position: bytes = b""
    """As given to `Writer.append`."""


class Error(Exception):
    """The base of this package's exceptions."""

    refusal: Refusal | None = None
    """Set if one record was the cause."""


class CancelledError(Error):
    """The read was cancelled or closed."""


class InvalidArgumentError(Error, ValueError):
    """A record, token, name or option is wrong, and will be wrong next time too."""


class NotFoundError(Error, LookupError):
    """There is no such collection, cursor or record."""


class AlreadyExistsError(Error):
    """A different record has that token."""


class PermissionDeniedError(Error):
    """This user may not do that."""


class ResourceExhaustedError(Error):
    """The disk or a queue is full."""


class FailedPreconditionError(Error):
    """Something else has to happen first."""


class AbortedError(Error):
    """A newer reader or writer has taken over. This one should stop."""


class UnavailableError(Error):
    """The daemon cannot be reached."""


class DataLossError(Error):
    """The store is damaged."""


_BY_CODE: dict[int, type[Error]] = {
    1: CancelledError,
    3: InvalidArgumentError,
    5: NotFoundError,
    6: AlreadyExistsError,
    7: PermissionDeniedError,
    8: ResourceExhaustedError,
    9: FailedPreconditionError,
    10: AbortedError,
    14: UnavailableError,
    15: DataLossError,
}


def error_from_wire(message: wire.Error) -> Error:
    error = _BY_CODE.get(message.code, Error)(message.message)
    if message.HasField("refusal"):
        error.refusal = Refusal(message.refusal.index, message.refusal.reason)
    return error
