"""The limits that clients and the daemon agree on; see base/include/exampled/limits.h."""

from ._errors import InvalidArgumentError

MAX_EXAMPLE_BYTES = 51_200
MAX_TOKEN_BYTES = 4096
MAX_BATCH_RECORDS = 16_384
# A larger state travels in parts, and the daemon's max_state_bytes limits it.
MAX_CURSOR_STATE_BYTES = 4 << 20
STATE_PART_BYTES = 1 << 20
MAX_SHARDS = 1024
MAX_REQUEST_BYTES = MAX_CURSOR_STATE_BYTES + (128 << 10)
MAX_REPLY_BYTES = 64 << 20


def check_size(what: str, size: int, limit: int, advice: str = "") -> None:
    """Raises InvalidArgumentError, with a message about `what`, if `size` is over `limit`."""
    if size > limit:
        raise InvalidArgumentError(f"{what} is {size:,} bytes; the limit is {limit:,}{advice}")


def check_request_size(size: int) -> None:
    check_size("the request", size, MAX_REQUEST_BYTES, "; send less at a time")
