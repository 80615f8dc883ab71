"""Runs train_federated.py on four hosts on this machine, and kills some. See scripts/demo-fleet."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from learn_continually import load
from train_federated import SCHEMA, make_model

import exampled

CLASSES = [(0, 4, 8), (1, 5, 9), (2, 7), (3, 6)]
ROUNDS = 90
TRAINER = str(Path(__file__).with_name("train_federated.py"))
PATIENCE_SECONDS = 600


def ip(words: str) -> None:
    subprocess.run(["ip", *words.split()], check=True, capture_output=True)


@contextmanager
def network() -> Iterator[list[tuple[list[str], str]]]:
    """Gives each host the command that enters its network, and its address there."""
    switch, *hosts = names = [f"exampled-{os.getpid()}-{n}" for n in range(len(CLASSES) + 1)]
    try:
        for name in names:
            ip(f"netns add {name}")
        ip(f"-n {switch} link add switch up type bridge")
        for n, host in enumerate(hosts):
            ip(f"-n {switch} link add port{n} up master switch type veth peer fleet netns {host}")
            ip(f"-n {host} address add 10.0.0.{n + 1}/24 dev fleet")
            ip(f"-n {host} link set fleet up")
            ip(f"-n {host} link set lo up")
        places = [
            (["ip", "netns", "exec", host, "env", "GLOO_SOCKET_IFNAME=fleet"], f"10.0.0.{n + 1}")
            for n, host in enumerate(hosts)
        ]
        print("Each host has a network namespace of its own.")
    except (OSError, subprocess.CalledProcessError):
        places = [(["env", "GLOO_SOCKET_IFNAME=lo"], "127.0.0.1")] * len(hosts)
        print("Network namespaces cannot be made here, so the hosts meet on loopback.")
    try:
        yield places
    finally:
        for name in names:
            with suppress(OSError, subprocess.CalledProcessError):
                ip(f"netns delete {name}")


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("The hosts have stopped making progress.")
        time.sleep(0.01)


class Host:
    """A daemon, and a torchrun that is started again whenever it fails, as systemd would do."""

    def __init__(self, folder: Path, enter: list[str], address: str) -> None:
        folder.mkdir()
        (folder / "exampled.toml").touch()
        self.folder, self.address = folder, address
        self._enter = [*enter, f"EXAMPLED_SOCKET={folder}/socket", "OMP_NUM_THREADS=1"]
        self._command: list[str] = []
        self._torchrun: subprocess.Popen[bytes] | None = None
        self._start_daemon()

    def train(self, task: str, options: list[str]) -> None:
        arguments = [TRAINER, task, str(ROUNDS), str(self.folder / task)]
        self._command = [sys.executable, "-m", "torch.distributed.run", *options, *arguments]
        self._torchrun = self._start(self._command)

    def has_finished(self) -> bool:
        assert self._torchrun is not None
        if self._torchrun.poll() not in (None, 0):
            self._torchrun = self._start(self._command)
        return self._torchrun.returncode == 0

    def contributions(self, task: str) -> int:
        with suppress(exampled.NotFoundError):
            return self.client.count(
                "fashion.ledger", exampled.Selection(where=f'task == "{task}"')
            )
        return 0

    def weights(self, task: str) -> Any:
        return torch.load(self.folder / task)

    def kill_trainer(self) -> None:
        assert self._torchrun is not None
        for file in Path(f"/proc/{self._torchrun.pid}/task").glob("*/children"):
            for child in file.read_text().split():
                os.kill(int(child), signal.SIGKILL)

    def kill_daemon(self) -> None:
        self._daemon.kill()
        self._daemon.wait()
        self._start_daemon()

    def cut_power(self) -> None:
        self._kill_torchrun()
        self.kill_daemon()

    def close(self) -> None:
        self._kill_torchrun()
        self._daemon.terminate()
        self._daemon.wait()

    def _kill_torchrun(self) -> None:
        if self._torchrun is not None and self._torchrun.poll() is None:
            self._torchrun.send_signal(signal.SIGSTOP)  # So that it starts no other trainer.
            self.kill_trainer()
            self._torchrun.kill()
            self._torchrun.wait()

    def _start(self, command: list[str]) -> "subprocess.Popen[bytes]":
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen([*self._enter, *command], stdout=log, stderr=log)

    def _start_daemon(self) -> None:
        paths = {"config": "exampled.toml", "socket": "socket", "state-dir": "store"}
        options = [f"--{name}={self.folder / path}" for name, path in paths.items()]
        self._daemon = self._start(["exampled", *options])
        wait_until(self._connect)

    def _connect(self) -> bool:
        with suppress(exampled.UnavailableError):
            self.client = exampled.Client(self.folder / "socket", on_notice=lambda _: None)
            return True
        return False


def train(hosts: list[Host], task: str, kills: dict[int, tuple[str, Callable[[], None]]]) -> Any:
    """Runs a task to its end, with each kill after its round, and returns the weights."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = [f"--master-addr={hosts[0].address}", f"--master-port={free.getsockname()[1]}"]
    for rank, host in enumerate(hosts):
        host.train(task, [f"--nnodes={len(hosts)}", f"--node-rank={rank}", *meeting])

    def finished() -> bool:
        return all([host.has_finished() for host in hosts])

    for number, (what, kill) in kills.items():
        wait_until(lambda: finished() or hosts[0].contributions(task) >= number)
        print(f"  After round {hosts[0].contributions(task)}, SIGKILL for {what}.", flush=True)
        kill()
    wait_until(finished)
    if not all(same(host.weights(task), hosts[0].weights(task)) for host in hosts):
        sys.exit("The hosts disagree on the weights.")
    return hosts[0].weights(task)


def same(first: Any, second: Any) -> bool:
    return all(first[name].numpy().tobytes() == second[name].numpy().tobytes() for name in first)


def accuracy(weights: Any) -> float:
    model, (images, labels) = make_model(), load("t10k")
    model.load_state_dict(weights)
    return float(np.mean(model(torch.tensor(images) / 255).argmax(1).numpy() == labels))


def demonstrate(hosts: list[Host]) -> None:
    images, labels = load("train")
    alone = []
    for n, (host, classes) in enumerate(zip(hosts, CLASSES)):
        host.client.set_schema("fashion", SCHEMA)
        with host.client.writer("fashion") as writer:
            for i in np.flatnonzero(np.isin(labels, classes)):
                writer.append({"image": images[i], "label": labels[i]})
        alone.append(accuracy(train([host], "alone", {})))
        print(
            f"Host {n} has the classes {classes}, and alone it reaches {alone[-1]:.1%}.", flush=True
        )

    unbroken = train(hosts, "unbroken", {})
    print(f"Together, in {ROUNDS} rounds, they reach {accuracy(unbroken):.1%}. Now once more:")
    kills = {
        15: ("the trainer of host 1", hosts[1].kill_trainer),
        35: ("the daemon of host 2", hosts[2].kill_daemon),
        55: ("everything on host 0", hosts[0].cut_power),
    }
    if not same(train(hosts, "killed", kills), unbroken):
        sys.exit("The weights differ from those of the unbroken run.")
    if [host.contributions("killed") for host in hosts] != [ROUNDS] * len(hosts):
        sys.exit("A ledger does not have each round once.")
    if accuracy(unbroken) <= max(alone):
        sys.exit("The hosts did no better together than alone.")
    print("The weights are bit-identical, and each ledger has each round once.")
    print("Only model updates crossed between the hosts. They did so in the clear: this is neither")
    print("secure aggregation nor differential privacy.")


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))
    with ExitStack() as stack:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="exampled-", dir="/tmp"))
        )
        hosts = []
        for n, place in enumerate(stack.enter_context(network())):
            hosts.append(Host(folder / str(n), *place))
            stack.callback(hosts[-1].close)
        try:
            demonstrate(hosts)
        except SystemExit:
            for host in hosts:
                print((host.folder / "log").read_text()[-2000:], file=sys.stderr)
            raise


if __name__ == "__main__":
    main()
