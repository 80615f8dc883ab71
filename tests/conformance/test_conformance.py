"""Runs every scenario with every driver, undisturbed and with each fault at each frame."""

import itertools
import select
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from proxy import MODES, Proxy
from scenario_files import expand, load_scenarios, matches, with_code_name

NAMES = itertools.count()
ANSWER_SECONDS = 60
STALLS_AT_ONCE = 12


class Driver:
    def __init__(self, command):
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def ask(self, command):
        print(command, file=self._process.stdin, flush=True)
        if not select.select([self._process.stdout], [], [], ANSWER_SECONDS)[0]:
            return "no answer"
        return with_code_name(self._process.stdout.readline().strip())


def run(scenario, driver, daemon, fault=None, at=None):
    """Plays the scenario once, on a new collection, and returns the proxy that it went through."""
    name = f"c{next(NAMES)}"
    proxy = Proxy(f"{daemon.socket}.{name}", daemon.socket, fault, at)
    variables = {"c": name, "socket": proxy.socket}
    actions = {"restart": daemon.restart, "stop": daemon.kill, "start": daemon.start}
    steps = scenario.steps
    if not any(command.startswith("connect") for command, _ in steps):
        steps = [("connect $socket 30", "ok"), *steps]
    try:
        for command, expected in steps:
            words = command.split()
            if words[:2] == ["!", "proxy"]:
                proxy.mode = words[2]
                assert proxy.mode in MODES
                continue
            if words[0] == "!":
                actions[words[1]]()
                continue
            answer = driver.ask(expand(command, variables))
            where = f"`{command}` gave `{answer[:200]}`, with the fault {fault} at frame {at}"
            # A client need not retry its first connection, so that a missing daemon shows at once.
            excused = proxy.stalled.is_set() or (words[0] == "connect" and proxy.fired)
            if excused and answer.startswith("error UNAVAILABLE"):
                part = answer.split()[2:]
                assert part == expand(expected, variables).split()[1 : 1 + len(part)], where
                proxy.recover()
                if words[0] in ("append", "take"):
                    break
                answer = driver.ask(expand(command, variables))
                where += f", and then `{answer[:200]}`"
            assert matches(answer, expected, variables), f"{where}; expected `{expected}`"
    finally:
        proxy.close()
    return proxy


@pytest.mark.parametrize("scenario", load_scenarios(), ids=lambda scenario: scenario.name)
def test_scenario(scenario, driver_command, daemon):
    def stall(at):
        with Driver(driver_command) as own:
            return run(scenario, own, daemon, "stall", at).fired

    with Driver(driver_command) as driver:
        undisturbed = run(scenario, driver, daemon)
        frames = range(undisturbed.frames)
        # A client may happen to have only one batch on its way, but not every time.
        if undisturbed.mode == "reorder" and not undisturbed.swaps:
            assert any(run(scenario, driver, daemon).swaps for _ in range(10))
        for fault in scenario.faults:
            if fault == "stall":
                with ThreadPoolExecutor(STALLS_AT_ONCE) as pool:
                    fired = list(pool.map(stall, frames))
            else:
                fired = [run(scenario, driver, daemon, fault, at).fired for at in frames]
            # The number of frames can vary a little, with how the client forms its batches.
            assert sum(fired) > len(fired) // 2, f"the fault {fault} seldom happened"
