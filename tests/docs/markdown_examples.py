"""Runs the examples of a Markdown page, and compares their output with what the page shows.

A page is one shell session, which goes through the page's code blocks in order:

- A block is written to a file if the paragraph before it says "Save this as `NAME`".
- In a `console` block, a line that starts with "$ " is a command. It continues on the next line if
  it ends with a backslash or a pipe. The lines up to the next command are its standard output and
  standard error together.
- A command must exit with 0, unless it ends with the comment "# This fails.", which means 1, or
  the page shows the shell's report that it was killed, which means SIGKILL.
- Other blocks are not run. Use `sh` for commands that a test cannot run.

Minted tokens, times, process ids and a backup's size match any others.
"""

import difflib
import os
import re
import shlex
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
_COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
_FILE_NAME = re.compile(r"[Ss]ave\s+this\s+as\s+`([^`]+)`")

# How bash reports a killed process, on a terminal and in a script. Whether a script gets the report
# for a background job is a matter of timing, so the exit status is compared in its place.
_KILLED = re.compile(r"^(\[\d+\]\+ +|.*: line \d+: +\d+ )?Killed\b.*\n", re.M)

_WILDCARDS = {
    "<token>": r"ex1\.[\w-]+",
    "<time>": r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?Z?",
    "<pid>": r'(?<=process )\d+|(?<="pid":)\d+',
    "<backup size>": r"(?<=wrote )[\d.]+ KiB",
}


@dataclass
class File:
    name: str
    text: str


@dataclass
class Command:
    line: int
    text: str
    output: str

    @property
    def status(self):
        if _KILLED.search(self.output):
            return 128 + signal.SIGKILL
        return 1 if self.text.endswith("# This fails.") else 0


def parse(page):
    """Returns the files and commands in a page's text, in order."""
    steps = []
    for block in _BLOCK.finditer(page):
        paragraph = page[: block.start()].rstrip().rpartition("\n\n")[2]
        if block[1] == "console":
            assert block[2].startswith("$ "), f"this block starts with no command:\n{block[0]}"
            for command in _COMMAND.finditer(block[2]):
                line = page.count("\n", 0, block.start(2) + command.start()) + 1
                steps.append(Command(line, command[1], command[2]))
        elif name := _FILE_NAME.search(paragraph):
            steps.append(File(name[1], block[2]))
    return steps


def run(steps, folder, logs, timeout=600):
    """Runs the steps in `folder`, and returns (command, output, exit status) for each command.

    The status is None for a command that did not finish. No background job outlives the call.
    """
    script = ["trap 'kill -KILL $(jobs -p) 2>/dev/null; wait' EXIT", "set -o pipefail"]
    for step in steps:
        if isinstance(step, File):
            script.append(f"mkdir -p {shlex.quote(str(Path(step.name).parent))}")
            script.append(f"printf %s {shlex.quote(step.text)} >{shlex.quote(step.name)}")
        else:
            log = shlex.quote(str(logs / str(step.line)))
            script.append(f"{{ {step.text}\n}} >{log}.output 2>&1; echo $? >{log}.status")
    (logs / "session.sh").write_text("\n".join(script) + "\n")

    shell = subprocess.Popen(
        ["bash", logs / "session.sh"], cwd=folder, stdin=subprocess.DEVNULL, start_new_session=True
    )
    try:
        shell.wait(timeout)
    except subprocess.TimeoutExpired:
        pass  # The command that hangs has no status, which the caller reports.
    finally:
        if shell.poll() is None:
            os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()

    def read(command, suffix):
        path = logs / f"{command.line}.{suffix}"
        return path.read_text() if path.exists() else ""

    results = []
    for command in steps:
        if isinstance(command, Command):
            status = read(command, "status")
            results.append((command, read(command, "output"), int(status) if status else None))
    return results


def differences(results):
    """Returns a description of each command that did not do what its page shows."""
    found = []
    for command, output, status in results:
        where = f"line {command.line}: $ {command.text}\n"
        if status is None:
            return [*found, f"{where}did not finish\n{output}"]
        shown, real = _comparable(command.output), _comparable(output)
        if status != command.status:
            found.append(f"{where}exited with {status}, not {command.status}\n{output}")
        elif shown != real:
            diff = difflib.unified_diff(shown, real, "documented", "real", lineterm="")
            found.append(where + "\n".join(diff))
    return found


def _comparable(output):
    output = _KILLED.sub("", output)
    for name, pattern in _WILDCARDS.items():
        output = re.sub(pattern, name, output)
    return [line.rstrip() for line in output.splitlines()]
