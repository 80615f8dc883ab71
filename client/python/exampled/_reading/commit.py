"""Committing cursors, with a state of any size."""

import secrets
from collections.abc import Iterable

from .._connection.channel import Channel
from .._data.example import as_bytes
from .._data.record import Token
from .._errors import InvalidArgumentError
from .._limits import MAX_CURSOR_STATE_BYTES, STATE_PART_BYTES
from ..proto import protocol_pb2 as wire

CursorTokens = tuple[str, str, Iterable[Token]]
"""A collection, the name of a cursor in it, and at most one token for each of its shards."""


def commit(
    channel: Channel,
    cursors: Iterable[CursorTokens],
    state: bytes | None,
    loader_position: wire.LoaderPosition | None = None,
    mix_credits: Iterable[float] = (),
) -> None:
    """Moves all of the cursors or none. The state and the position go with the first."""
    commits = [
        wire.CommitCursor(collection=collection, cursor=cursor, tokens=token_list(tokens))
        for collection, cursor, tokens in cursors
    ]
    if not commits or not all(each.tokens for each in commits):
        raise InvalidArgumentError("a commit needs at least one token")
    for each, credit in zip(commits, mix_credits):
        each.mix_credit = credit
    if loader_position is not None:
        commits[0].loader_position.CopyFrom(loader_position)
    if state is not None:
        state = as_bytes(state)
        if len(state) <= MAX_CURSOR_STATE_BYTES:
            commits[0].state = state
        else:
            commits[0].uploaded_state = _upload(channel, commits[0], state)
    # One cursor is committed with the request that every daemon knows.
    if len(commits) == 1:
        channel.call(wire.Request(commit_cursor=commits[0]))
    else:
        channel.call(wire.Request(commit_cursors=wire.CommitCursors(commits=commits)))


def token_list(tokens: Iterable[Token]) -> list[bytes]:
    if isinstance(tokens, (str, bytes)):
        raise TypeError("give a list of tokens, even of one")
    return [token if type(token) is bytes else as_bytes(token) for token in tokens]


def _upload(channel: Channel, cursor: wire.CommitCursor, state: bytes) -> int:
    """Sends a state in parts, and returns the id under which it can be committed."""
    upload_id = secrets.randbits(63) + 1
    for offset in range(0, len(state), STATE_PART_BYTES):
        data = state[offset : offset + STATE_PART_BYTES]
        upload = wire.UploadState(
            collection=cursor.collection,
            cursor=cursor.cursor,
            token=cursor.tokens[0],
            part=wire.StatePart(id=upload_id, total_bytes=len(state), offset=offset, data=data),
        )
        channel.call(wire.Request(upload_state=upload))
    return upload_id
