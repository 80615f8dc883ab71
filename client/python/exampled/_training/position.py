"""How far a loader has come."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._errors import InvalidArgumentError
from ..proto import protocol_pb2 as wire


class Position(NamedTuple):
    """A point between two steps, which is the same on every rank. See LoaderPosition.

    After an epoch's last batch it is the start of the next epoch, so a resumed loop is never empty.
    """

    token: bytes = b""
    epoch: int = 0
    batch: int = 0
    epoch_records: int = 0
    records: int = 0

    def start_of(self, epoch: int) -> "Position":
        return self._replace(epoch=epoch, batch=0, epoch_records=0)

    def to_wire(self) -> wire.LoaderPosition:
        return wire.LoaderPosition(**self._asdict())

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"token": self.token.decode()}

    @staticmethod
    def from_wire(message: wire.LoaderPosition) -> "Position":
        return Position(*(getattr(message, name) for name in Position._fields))

    @staticmethod
    def from_json(saved: Mapping[str, Any]) -> "Position":
        try:
            numbers = {name: saved[name] for name in Position._fields[1:]}
            return Position.from_wire(wire.LoaderPosition(token=saved["token"].encode(), **numbers))
        except (KeyError, TypeError, ValueError, AttributeError):
            raise InvalidArgumentError("this is not the state_dict() of a loader") from None
