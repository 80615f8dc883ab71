"""Tables in Arrow's format. The other modules of this package need pyarrow."""

from importlib.util import find_spec


def require_pyarrow() -> None:
    if find_spec("pyarrow") is None:
        raise ImportError("tables need pyarrow; install it, or exampled[tables]", name="pyarrow")
