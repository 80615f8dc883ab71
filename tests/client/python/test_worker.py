"""Python workers, in the daemon's sandbox and by hand."""

import json
import shutil
import subprocess
import sys
import textwrap

import pytest

from exampled import Selection

COUNTING = """
first = int(call.resumption_token or 0)
for n in range(first, first + 2):
    yield Record.of({"n": n, "task": call.task_name}, token=str(n + 1))
    yield worker.FLUSH
"""


@pytest.fixture
def script(tmp_path):
    def write(body):
        path = tmp_path / "script.py"
        path.write_text(
            "from exampled import TrainingExampleRecord as Record, worker\n"
            f"def examples(call):\n{textwrap.indent(body, '    ')}\nworker.run(examples)\n"
        )
        return path

    return write


@pytest.fixture
def configure(daemon, root, script, tmp_path):
    def install(body):
        shutil.copytree(root / "client/python/exampled", tmp_path / "exampled")
        daemon.restart(
            f"""
            [workers.w]
            command = ["{sys.executable}", "{script(body)}"]
            collection = "c"
            task = "counting"
            read_only = ["{tmp_path}", "{sys.prefix}"]
            """
        )

    return install


def by_hand(path, *arguments):
    return subprocess.run([sys.executable, path, *arguments], capture_output=True, text=True)


def test_a_worker_in_the_sandbox_goes_on_from_its_last_token(daemon, client, configure):
    configure(COUNTING)
    assert json.loads(daemon.ctl("worker", "run", "w", "--json"))["stored"] == 2
    daemon.restart()
    records = list(client.read("c", Selection(), refresh=True))
    assert [record.features()["n"][0] for record in records] == [0, 1, 2, 3]
    assert records[0].features()["task"][0] == b"counting"


@pytest.mark.parametrize(
    "failure, shown", [("worker.Failure(42, 'no log')", "(?s)42.*no log"), ("KeyError(7)", "KeyE")]
)
def test_a_failed_run_says_why_and_keeps_what_had_a_token(
    daemon, client, configure, failure, shown
):
    configure(f"yield Record.of({{}}, 't')\nyield {{'n': 1}}\nraise {failure}")
    with pytest.raises(RuntimeError, match=shown):
        daemon.ctl("worker", "run", "w")
    assert client.count("c") == 1


def test_by_hand_a_worker_takes_its_input_from_options(script):
    done = by_hand(script(COUNTING), "--after-b64", "NQ==", "--task=t")
    assert [json.loads(line) for line in done.stdout.splitlines()] == [
        {"token": str(n + 1), "features": {"n": [n], "task": ["t"]}} for n in (5, 6)
    ]
    done = by_hand(script("yield {'own': call.arguments}"), "--replace", "--log", "x")
    assert json.loads(done.stdout) == {"features": {"own": ["--log", "x"]}}


def test_by_hand_a_worker_prints_what_examplectl_would(daemon, script):
    body = """
import numpy as np
features = {"a": [0.1, 2.0], "b": [b"\\xff", "é"], "c": [np.nan, -np.inf], "d": np.zeros(0, int)}
example = Record.of(features).training_example + bytes.fromhex("0a070a050a01651200")
yield from [Record(example, b"\\xfe")] * 2
"""
    printed = by_hand(script(body)).stdout
    daemon.ctl("append", "c", input=printed.encode())
    assert daemon.ctl("read", "c") == printed


@pytest.mark.parametrize(
    "body, message",
    [
        ("yield {'n': 1}", "end with a token"),
        ("yield from [b''] * 16_384", "more often"),
        ("yield Record(b'\\xff', b't')", "not a valid tf.Example"),
        ("yield Record()", "no example and no token"),
        ("yield from (Record.of({'n': n}, 't') for n in (1, 2))", "different record"),
        ("raise worker.Failure(0)", "error code 0"),
    ],
)
def test_by_hand_a_worker_fails_where_the_daemon_would_fail_it(script, body, message):
    done = by_hand(script(body))
    assert done.returncode == 1 and message in done.stderr
