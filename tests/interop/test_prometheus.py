"""Prometheus's own tools accept what `examplectl status --prometheus` prints."""

import os
import subprocess


def test_promtool_finds_nothing_wrong_with_any_metric(daemon, fill):
    daemon.restart(
        "[collections.c]\nmax_bytes = '1GiB'\n"
        "[workers.w]\ncollection = 'from-worker'\ncommand = ['/bin/false']\n"
    )
    fill(0, 10)
    daemon.ctl("append", "other.one", input=b'{"n": 1}')
    daemon.ctl("read", "c", "--cursor", "once", "--limit", 3, "--commit")
    daemon.ctl("read", "c", "--cursor", "endless", "--epochs", "forever", "--limit", 3, "--commit")
    text = daemon.ctl("status", "--prometheus")
    assert "+Inf" in text and "exampled_worker_failures_total" in text

    promtool = [os.environ.get("EXAMPLED_PROMTOOL", "promtool"), "check", "metrics"]
    checked = subprocess.run(promtool, input=text, capture_output=True, text=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")


def test_the_manual_lists_every_metric(daemon, fill, root):
    daemon.restart(
        "[collections.c]\nmax_bytes = 99\n[workers.w]\ncollection = 'c'\ncommand = ['x']"
    )
    fill(0, 1)
    daemon.ctl("read", "c", "--cursor", "k")
    lines = daemon.ctl("status", "--prometheus").splitlines()
    names = [line.split()[2].removeprefix("exampled_") for line in lines if "# TYPE" in line]
    manual = (root / "docs/monitoring.md").read_text()
    assert len(names) > 20
    assert [name for name in names if f"`{name}`" not in manual] == []
