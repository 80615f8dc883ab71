"""The example of continual learning forgets without rehearsal, and remembers with a reservoir."""

import re
import subprocess
import sys


def test_a_reservoir_with_rehearsal_beats_the_newest_records(daemon, root, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    quota = "max_records = 2000"
    daemon.restart(
        f'[collections.newest]\n{quota}\n[collections.kept]\n{quota}\nkeep = "reservoir"'
    )
    command = [sys.executable, root / "examples/learn_continually.py", "--images", "10000"]
    runs = [
        subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True)
        for options in (["newest"], ["kept", "--rehearse", "0.5"])
    ]
    newest, kept = (float(re.search(r"([\d.]+)%", run.communicate()[0])[1]) for run in runs)
    assert newest < 30 and kept > 55
