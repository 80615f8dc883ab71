"""Logging a run."""

import json
import math
import struct
from pathlib import Path

import pytest

import exampled
from exampled.proto import event_pb2


def events_of(daemon, run):
    for path in sorted(Path(daemon.state_dir, "events", run).glob("*tfevents*")):
        data = path.read_bytes()
        while data:
            (size,) = struct.unpack_from("<Q", data)
            yield event_pb2.Event.FromString(data[12 : 12 + size])
            data = data[16 + size :]


def test_a_resumed_run_leaves_one_curve_through_a_restart(daemon, client):
    with client.event_log("a/b") as log:
        for step in range(5):
            log.scalar(step, "loss", step)
    with client.event_log("a/b", first_step=2) as log:
        daemon.restart()
        log.scalars(2, {"loss": 0.5})
    points = json.loads(daemon.ctl("events", "scalars", f"{daemon.state_dir}/events/a", "--json"))
    assert [(point["step"], point["value"]) for point in points] == [(0, 0), (1, 1), (2, 0.5)]


def test_histograms_text_and_ready_made_events_reach_the_file(daemon, client):
    with client.event_log("run") as log:
        log.histogram(1, "spread", [[0, 3], [3, math.nan]])
        log.histogram(1, "constant", [2, 2])
        log.text(2, "note", "é")
        log.add(event_pb2.Event(step=3, graph_def=b"graph"))
    *_, spread, constant, note, graph = events_of(daemon, "run")
    histogram = spread.summary.value[0].histo
    assert (histogram.num, histogram.sum, histogram.sum_squares) == (3, 6, 18)
    assert (histogram.bucket[0], histogram.bucket[-1], histogram.bucket_limit[-1]) == (1, 2, 3)
    assert list(constant.summary.value[0].histo.bucket) == [2]
    assert list(note.summary.value[0].tensor.string_val) == ["é".encode()]
    assert (graph.step, graph.graph_def) == (3, b"graph")


def test_a_bad_run_or_tag_is_refused(client):
    with pytest.raises(exampled.InvalidArgumentError):
        client.event_log("no spaces")
    with pytest.raises(exampled.InvalidArgumentError, match="tag"):
        client.event_log("run").scalar(0, "", 1)
