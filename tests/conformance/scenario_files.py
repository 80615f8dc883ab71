"""Reading scenarios, and comparing a driver's answers with theirs. README.md has the language."""

import re
from dataclasses import dataclass, field
from pathlib import Path

CODES = dict(
    enumerate(
        "OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS "
        "PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE "
        "UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS".split()
    )
)


@dataclass
class Scenario:
    name: str
    faults: list = field(default_factory=lambda: ["cut", "tear", "delay"])
    steps: list = field(default_factory=list)
    """Each is a command and its expected answer."""


def load_scenarios():
    scenarios = []
    for path in sorted(Path(__file__).with_name("scenarios").glob("*.txt")):
        for line in filter(None, path.read_text().splitlines()):
            if line.startswith("= "):
                scenarios.append(Scenario(f"{path.stem}: {line[2:]}"))
            elif line.startswith("! faults"):
                scenarios[-1].faults = line.split()[2:]
            else:
                command, _, answer = line.partition(" -> ")
                scenarios[-1].steps.append((command, answer or "ok"))
    return scenarios


def expand(line, variables):
    def numbers(match):
        each = range(int(match[1]), int(match[2]) + 1)
        return " ".join(f"{n}:t{n}" if match[3] else str(n) for n in each)

    line = re.sub(r"(\d+)\.\.(\d+)(:?)", numbers, line)
    return re.sub(r"\$(\w+)", lambda match: variables.get(match[1], match[0]), line)


def with_code_name(answer):
    return re.sub(r"^error (\d+)", lambda match: f"error {CODES[int(match[1])]}", answer)


def matches(answer, expected, variables):
    """Returns whether the answer is as expected, and sets the variable that `expected` ends in."""
    got, wanted = answer.split(), expand(expected, variables).split()
    if wanted == ["*"]:
        return got[:1] in (["ok"], ["error"])
    if wanted[1:2] == ["unordered"]:
        return got[:1] == wanted[:1] and sorted(got[1:]) == sorted(wanted[2:])
    if wanted[-1].startswith("$"):
        variables[wanted[-1][1:]] = " ".join(got[1:])
        return got[:1] == wanted[:1] and len(got) > 1
    return got == wanted
