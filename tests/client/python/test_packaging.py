"""Installing the package, and keeping its copies of the protocol true."""

import importlib
import pickle
import re
import shutil
import subprocess
import sys

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

import exampled
from exampled import _limits

OFFLINE = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]


def pip(verb, *arguments):
    command = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check"]
    subprocess.run([*command, verb, *OFFLINE, *arguments], check=True)


@pytest.fixture
def checkout(root, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    ignored = shutil.ignore_patterns("__pycache__", "build", "*.egg-info")
    shutil.copytree(root / "client/python", tmp_path / "repo/client/python", ignore=ignored)
    return tmp_path / "repo"


def check_installed(requirement, site, client):
    pip("install", "--target", site, requirement)
    script = "import exampled.worker; exampled.Client().append('c', [{'at': exampled.__file__}])"
    subprocess.run([sys.executable, "-c", script], cwd=site, check=True)
    assert next(client.read("c")).features()["at"][0] == bytes(site / "exampled/__init__.py")
    assert (site / "exampled/_training/shards.py").exists()
    assert (site / "exampled/py.typed").exists()
    assert (site / "exampled/proto/protocol_pb2.pyi").exists()


def test_the_package_installs_from_a_wheel_with_the_daemons_version(checkout, tmp_path, client):
    pip("wheel", "--wheel-dir", tmp_path, checkout / "client/python")
    wheel = tmp_path / f"exampled-{client.status().version}-py3-none-any.whl"
    check_installed(wheel, tmp_path / "site", client)


def test_the_package_installs_from_a_git_url(checkout, tmp_path, client):
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the package"]):
        subprocess.run(git + arguments, check=True)
    check_installed(f"git+file://{checkout}#subdirectory=client/python", tmp_path / "site", client)


@pytest.mark.parametrize(
    "module, name",
    [
        ("_batch", "Sparse"),
        ("_errors", "Refusal"),
        ("_record", "TrainingExampleRecord"),
        ("_reports", "AppendCounts"),
        ("_schema", "FixedLen"),
        ("_selection", "Selection"),
    ],
)
def test_pickles_from_the_first_release_still_find_their_classes(module, name):
    assert pickle.loads(f"cexampled.{module}\n{name}\n.".encode()) is getattr(exampled, name)


def declarations(scope, messages, enums):
    for enum in enums:
        yield from ((scope, enum.name, value.name, value.number) for value in enum.value)
    for message in messages:
        name = f"{scope}.{message.name}"
        for field in message.field:
            choice = field.HasField("oneof_index") and message.oneof_decl[field.oneof_index].name
            yield name, field.name, field.number, field.label, field.type, field.type_name, choice
        yield from declarations(name, message.nested_type, message.enum_type)


def test_the_generated_messages_agree_with_the_proto_files(root, tmp_path):
    """What proto/ has gained since does no harm: the package cannot be using it."""
    names = [path.name[:-7] for path in (root / "client/python/exampled/proto").glob("*_pb2.py")]
    command = ["protoc", "--proto_path=exampled/proto=proto", f"-o{tmp_path}/set"]
    subprocess.run(command + [f"exampled/proto/{n}.proto" for n in names], cwd=root, check=True)
    files = FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    assert len(files) == len(names) > 0
    for current in files:
        module = importlib.import_module(current.name[:-6].replace("/", ".") + "_pb2")
        carried = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        old, new = (
            set(declarations(file.package, file.message_type, file.enum_type))
            for file in (carried, current)
        )
        assert not old - new, "run scripts/generate-python"


def test_the_limits_agree_with_the_header(root):
    header = (root / "base/include/exampled/limits.h").read_text()
    limits = {}
    for name, value in re.findall(r"constexpr \w+ (k\w+) = ([^;]+);", header):
        limits[name] = value.replace("'", "")
    for name in filter(str.isupper, dir(_limits)):
        text = limits["k" + name.title().replace("_", "")]
        text = re.sub(r"k\w+", lambda match: f"({limits[match[0]]})", text)
        assert getattr(_limits, name) == eval(text), name
