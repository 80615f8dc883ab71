"""The size of a torture test, and its report."""

import os

import pytest


@pytest.fixture
def size():
    """Picks `brief`, or `full` under EXAMPLED_TORTURE=full; EXAMPLED_TORTURE_<name> overrides."""

    def pick(name, *, brief, full):
        default = full if os.environ.get("EXAMPLED_TORTURE") == "full" else brief
        return int(os.environ.get(f"EXAMPLED_TORTURE_{name}", default))

    return pick


@pytest.fixture
def seed(size):
    """The seed fixes what each client chooses to do, but not how the clients interleave."""
    chosen = size("SEED", brief=1, full=int.from_bytes(os.urandom(3), "big"))
    print(f"EXAMPLED_TORTURE_SEED={chosen}")  # Shown with a failure.
    return chosen


@pytest.fixture
def report(capsys):
    """Prints past pytest's capture."""

    def show(*lines):
        with capsys.disabled():
            print("", *lines, sep="\n")

    return show
