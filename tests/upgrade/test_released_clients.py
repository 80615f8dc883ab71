"""The Python package of the first release, taken from git's history, works with this daemon."""

import os
import subprocess
import sys

import pytest

RELEASE = "53dbce2"


@pytest.fixture
def release(root, tmp_path):
    """A folder with the release's Python package and its tests."""
    git = ["git", "-C", root]
    if subprocess.run([*git, "cat-file", "-e", RELEASE], capture_output=True).returncode != 0:
        pytest.skip(f"it takes a clone whose history has {RELEASE}")
    archive = subprocess.check_output([*git, "archive", RELEASE, "client/python", "tests"])
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive, check=True)
    return tmp_path


def run_pytest(folder, *arguments, **environment):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    assert subprocess.run(command, cwd=folder, env=os.environ | environment).returncode == 0


def test_the_released_package_passes_its_own_tests(release, programs):
    # The tests of packaging use no daemon.
    arguments = "tests/python", "--ignore", "tests/python/test_packaging.py"
    run_pytest(release, *arguments, EXAMPLED_BUILD_DIR=str(programs.parent))


def test_the_released_package_keeps_the_promises_in_a_mix_of_failures(release, root):
    """The mix includes refusals under load. It leaves out SIGINT, which that package gets wrong."""
    run_pytest(
        root,
        "tests/torture/test_mix.py::test_every_promise_holds_in_a_mix_of_failures",
        EXAMPLED_PYTHON=str(release / "client/python"),
        EXAMPLED_TORTURE_SIGINT="0",
    )
