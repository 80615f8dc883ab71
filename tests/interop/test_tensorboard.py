"""TensorBoard's own reader loads the event files that the daemon writes."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pytest

pytest.importorskip("tensorboard")

from tensorboard.backend.event_processing import plugin_event_accumulator
from tensorboard.util import tensor_util

Line = dict[str, object]


def log(daemon: Any, lines: Iterable[Line]) -> None:
    text = "".join(json.dumps(line) + "\n" for line in lines)
    daemon.ctl("events", "log", "mnist/train", input=text.encode())


def losses(steps: Iterable[int], value: float) -> list[Line]:
    return [{"step": step, "scalars": {"loss": value}} for step in steps]


def run_folder(daemon: Any) -> Path:
    return Path(daemon.state_dir, "events", "mnist", "train")


def load(daemon: Any) -> Any:
    keep_all = {plugin_event_accumulator.TENSORS: 0}
    return plugin_event_accumulator.EventAccumulator(str(run_folder(daemon)), keep_all).Reload()


def values(run: Any, tag: str) -> list[tuple[int, Any]]:
    return [
        (event.step, tensor_util.make_ndarray(event.tensor_proto).tolist())
        for event in run.Tensors(tag)
    ]


def test_each_kind_of_value_reaches_its_dashboard(daemon: Any) -> None:
    line: Line = {
        "step": 7,
        "wall_time": 1000.5,
        "scalars": {"loss": 0.25},
        "histograms": {"weights": [0, 0.5, 1, 30], "constant": [2, 2], "empty": []},
        "text": {"note": "café"},
    }
    log(daemon, [line])
    run = load(daemon)

    assert run.GetSourceWriter().startswith("exampled ")
    assert set(run.PluginTagToContent("scalars")) == {"loss"}
    assert set(run.PluginTagToContent("histograms")) == {"weights", "constant", "empty"}
    assert set(run.PluginTagToContent("text")) == {"note"}
    assert values(run, "loss") == [(7, 0.25)]
    assert run.Tensors("loss")[0].wall_time == 1000.5
    assert values(run, "note") == [(7, "café".encode())]
    assert values(run, "constant") == [(7, [[2, 2, 2]])]
    [(_, buckets)] = values(run, "weights")
    assert [bucket for bucket in buckets if bucket[2]] == [[0, 1, 2], [1, 2, 1], [29, 30, 1]]


def test_a_resumed_run_is_shown_without_its_abandoned_steps(daemon: Any) -> None:
    log(daemon, losses(range(1, 11), 9))
    watching = load(daemon)
    assert len(values(watching, "loss")) == 10
    log(daemon, losses(range(6, 9), 1))

    expected = [(step, 9 if step < 6 else 1) for step in range(1, 9)]
    assert values(watching.Reload(), "loss") == expected
    assert values(load(daemon), "loss") == expected
    ours = json.loads(daemon.ctl("events", "scalars", str(run_folder(daemon)), "--json"))
    assert [(point["step"], point["value"]) for point in ours] == expected


def test_a_run_goes_on_after_a_torn_record(daemon: Any) -> None:
    log(daemon, losses(range(1, 4), 9))
    [file] = run_folder(daemon).iterdir()
    file.write_bytes(file.read_bytes()[:-5])
    log(daemon, losses([3], 1))

    assert values(load(daemon), "loss") == [(1, 9), (2, 9), (3, 1)]


def test_a_restart_counts_once_the_oldest_file_is_gone(daemon: Any) -> None:
    # Three of these are more than one file holds.
    padding: list[Line] = [{"step": 0, "text": {"padding": "x" * 3_000_000}}] * 3
    log(daemon, padding + losses(range(1, 6), 9))
    oldest, _ = sorted(run_folder(daemon).iterdir())
    oldest.unlink()
    log(daemon, losses([3], 1))

    assert values(load(daemon), "loss") == [(1, 9), (2, 9), (3, 1)]
