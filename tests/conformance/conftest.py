"""Chooses the drivers: the project's three, or those that --driver names."""

import os
import shlex
import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path.append(str(HERE))


def pytest_addoption(parser):
    parser.addoption("--driver", action="append", help="the command that starts a client's driver")


def pytest_generate_tests(metafunc):
    if "driver_command" not in metafunc.fixturenames:
        return
    build = HERE.parent.parent / os.environ.get("EXAMPLED_BUILD_DIR", "build")
    libraries = f"{build}/java/exampled.jar:/usr/share/java/protobuf.jar:{build}/conformance"
    drivers = {
        "cpp": [build / "bin/conformance_driver"],
        "python": [sys.executable, HERE / "drivers/driver.py"],
        "java": ["java", "-XX:TieredStopAtLevel=1", "-cp", libraries, "Driver"],
    }
    if chosen := metafunc.config.getoption("driver"):
        drivers = {command: shlex.split(command) for command in chosen}
    metafunc.parametrize("driver_command", drivers.values(), ids=drivers)
