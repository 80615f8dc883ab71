"""Exceptions: one for each status code that a caller may want to tell from the others."""

from dataclasses import dataclass

from .proto import protocol_pb2 as wire


@dataclass(frozen=True)
class Refusal:
    """A record that the daemon would not store."""

    index: int
    """Its number among the records given to the call or the writer, counting from 0."""
    reason: str
    """The rest of a sentence about the record, such as "is not a valid tf.Example: ..."."""
    position: bytes = b""
    """The source's offset, as it was given to `Writer.append` with this record."""


class Error(Exception):
    """The base of this package's exceptions."""

    refusal: Refusal | None = None
    """The record that caused the error, if one record did."""


class CancelledError(Error):
    """The read was cancelled or closed."""


class InvalidArgumentError(Error, ValueError):
    """A record, token, name or option is wrong, and will be wrong next time too."""


class NotFoundError(Error, LookupError):
    """There is no such collection, cursor or record."""


class AlreadyExistsError(Error):
    """A different record already has that token."""


class PermissionDeniedError(Error):
    """The socket's permissions or the daemon's access rules do not allow this user to do that."""


class ResourceExhaustedError(Error):
    """The disk or a queue is full, or a quota is used up."""


class FailedPreconditionError(Error):
    """The call is not possible in the present state. The message says what to do first."""


class AbortedError(Error):
    """A newer reader or writer has taken over. This one should stop."""


class OutOfRangeError(Error):
    """The store no longer has the history that a token belongs to."""


class UnavailableError(Error):
    """The daemon cannot be reached, or has stopped answering."""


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
    11: OutOfRangeError,
    14: UnavailableError,
    15: DataLossError,
}


def error_from_wire(message: wire.Error) -> Error:
    error = _BY_CODE.get(message.code, Error)(message.message)
    if message.HasField("refusal"):
        error.refusal = Refusal(message.refusal.index, message.refusal.reason)
    return error
