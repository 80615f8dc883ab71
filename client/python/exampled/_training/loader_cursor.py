"""The cursor in which a loader keeps its position and the trainer's state."""

from contextlib import closing

from .._connection.channel import Channel
from .._errors import AbortedError, FailedPreconditionError
from .._reading.commit import commit
from .._reading.read_buffer import ReadBuffer
from .._reading.stream import Stream
from ..proto import protocol_pb2 as wire
from .epochs import Epochs
from .position import Position


class LoaderCursor:
    """An open cursor. The loader reads without it, and moves it with each commit."""

    def __init__(self, epochs: Epochs, *, claim: bool) -> None:
        """Loads the last commit and the cursor's options. `claim` fences out any other trainer."""
        self._epochs = epochs
        opened = self._open(claim=claim, with_state=True)
        epochs.selection.ClearField("ordering")
        epochs.selection.MergeFrom(opened.cursor_options)
        epochs.selection.ClearField("epochs")
        self._lease = opened.token
        self.position = Position.from_wire(opened.loader_position)
        """The position of the last commit."""
        self.state = opened.cursor_state if opened.HasField("cursor_state") else None

    def claim_again(self) -> None:
        """Takes the cursor back from the other ranks, if they opened it before they were ranks."""
        opened = self._open(claim=True, with_state=False)
        if Position.from_wire(opened.loader_position) != self.position:
            raise AbortedError(
                f"another trainer has committed cursor {self._epochs.selection.cursor!r} since "
                "this one loaded it"
            )
        self._lease = opened.token

    def commit(self, position: Position, state: bytes | None) -> None:
        epochs = self._epochs
        cursor = epochs.collection, epochs.selection.cursor, [self._lease]
        commit(Channel(epochs.endpoint), [cursor], state, position.to_wire())
        self.position = position

    def _open(self, *, claim: bool, with_state: bool) -> wire.ReadOpened:
        epochs = self._epochs
        read = wire.Read(
            collection=epochs.collection,
            selection=epochs.selection,
            limit=0,
            state_delivery=wire.Read.STATE_IN_PARTS if with_state else wire.Read.STATE_NOT_WANTED,
        )
        selection = read.selection
        selection.after, selection.replay = b"", True
        selection.loader_access = selection.LOADER_CLAIM if claim else selection.LOADER_LOOK
        with closing(Stream(epochs.endpoint, read)) as stream:
            opened = ReadBuffer(stream).open()
        if not opened.HasField("loader_position"):
            raise FailedPreconditionError(
                "this daemon is too old for a loader's cursor; upgrade it"
            )
        return opened
