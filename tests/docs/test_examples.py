"""The examples in the README and the manual do what their pages show."""

import os
from pathlib import Path

import pytest

from markdown_examples import differences, parse, run

ROOT = Path(__file__).resolve().parents[2]

# These pages start in a fresh checkout that has been built, and set up everything else themselves.
FIRST_PAGES = ["README.md", "docs/tutorial.md"]

# These pages start where the tutorial leaves a reader: with a daemon, and the paths set.
LATER_PAGES = [
    "choosing.md",
    "command-line.md",
    "cpp-client.md",
    "events.md",
    "filters.md",
    "fleet.md",
    "java.md",
    "keeping.md",
    "limits.md",
    "monitoring.md",
    "protocol.md",
    "python.md",
    "resuming.md",
    "security.md",
    "service.md",
    "flash.md",
    "tables.md",
    "tensors.md",
    "training.md",
    "workers.md",
]


@pytest.fixture
def follow(private_folder, programs, monkeypatch):
    """Runs a page's examples in a stand-in for a built checkout, and returns what differed."""
    checkout, logs = private_folder / "checkout", private_folder / "logs"
    for folder in (checkout / "build", logs, private_folder / "home"):
        folder.mkdir(parents=True, mode=0o700, exist_ok=True)
    (checkout / "build/bin").symlink_to(programs)
    (checkout / "build/java").symlink_to(programs.parent / "java")
    (checkout / "client").symlink_to(ROOT / "client")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("TMPDIR", str(private_folder))
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")  # Output comes in the order that a terminal shows.

    def follow_page(text, **options):
        results = run(parse(text), checkout, logs, **options)
        assert results, "the page has no commands"
        return "\n\n".join(differences(results))

    return follow_page


@pytest.fixture
def fresh_checkout(monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    # This is the daemon's default. Naming it keeps clients from trying the system's daemon.
    monkeypatch.setenv("EXAMPLED_SOCKET", os.environ["XDG_RUNTIME_DIR"] + "/exampled.sock")


@pytest.mark.parametrize("page", FIRST_PAGES)
def test_a_new_user_gets_the_output_that_the_page_shows(page, follow, fresh_checkout):
    found = follow((ROOT / page).read_text())
    assert not found, f"{page}, {found}"


@pytest.mark.parametrize("page", LATER_PAGES)
def test_the_examples_of_the_manual_give_the_output_that_it_shows(
    page, follow, daemon, programs, monkeypatch
):
    monkeypatch.setenv("PATH", str(programs), prepend=":")
    found = follow((ROOT / "docs" / page).read_text())
    assert not found, f"docs/{page}, {found}"


def test_the_cpp_page_lists_the_program_that_it_runs():
    program = (ROOT / "examples/quickstart.cc").read_text()
    assert program in (ROOT / "docs/cpp-client.md").read_text()


def test_a_wrong_output_in_the_readme_is_found(follow, fresh_checkout):
    readme = (ROOT / "README.md").read_text()
    found = follow(readme.replace("stored 2 records", "stored 3 records"))
    assert "\n-stored 3 records" in found and "\n+stored 2 records" in found


@pytest.mark.parametrize(
    "session, complaint",
    [
        ("$ echo unexpected", "+unexpected"),
        ("$ echo warning >&2", "+warning"),
        ("$ true\nmissing", "-missing"),
        ("$ echo ex1.abc 1\nex1.xyz 2", "+<token> 1"),
        ("$ false | cat", "exited with 1, not 0"),
        ("$ true  # This fails.", "exited with 0, not 1"),
        ("$ true\nKilled", "exited with 0, not 137"),
        ("$ exit", "did not finish"),
    ],
)
def test_a_command_that_differs_from_its_page_is_found(session, complaint, follow):
    assert complaint in follow(f"```console\n{session}\n```\n")


def test_a_command_that_hangs_is_stopped_and_found(follow):
    assert "did not finish" in follow("```console\n$ sleep infinity\n```\n", timeout=0.1)


def test_a_background_job_does_not_outlive_its_page(follow, private_folder):
    assert not follow("```console\n$ sleep infinity &\n$ echo $! >pid\n```\n")
    with pytest.raises(ProcessLookupError):
        os.kill(int((private_folder / "checkout/pid").read_text()), 0)
