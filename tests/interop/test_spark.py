"""The example Spark job, with executors in processes of their own, on real exports."""

import os
import platform
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from exampled import Array, FixedLen, Sequence, TrainingExampleRecord, decode_example

# The devices differ in which features they have, and in those features' types.
DEVICES = {
    "old": [{"id": n, "speed": n, "tags": "one", "Name.of`it": "a"} for n in range(0, 300)],
    "new": [
        {"id": n, "speed": n + 0.5, "tags": ["x", "y"], "name.of`it": 1} for n in range(300, 500)
    ],
    "odd": [{"id": 500, "tags": b"\xff"}, {"id": 501, "tags": "z", "a/b c": 2**40}],
}
SCHEMA = {"id": FixedLen(int), "frame": Array("uint8", (2, 2)), "words": Sequence(int)}


def python(*arguments):
    subprocess.run([sys.executable, "-m", "exampled", *map(str, arguments)], check=True)


@pytest.fixture
def merge(root, tmp_path, monkeypatch):
    import pyspark

    monkeypatch.setenv("SPARK_HOME", pyspark.__path__[0])
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
    monkeypatch.setenv("SPARK_SCALA_VERSION", "2.13")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    submit = Path(os.environ["SPARK_HOME"], "bin/spark-submit")
    # Spark's Snappy would load its build for musl once scripts/test-ports has installed musl.
    (jar,) = Path(os.environ["SPARK_HOME"], "jars").glob("snappy-java-*.jar")
    with zipfile.ZipFile(jar) as archive:
        name = f"org/xerial/snappy/native/Linux/{platform.machine()}/libsnappyjava.so"
        folder = Path(archive.extract(name, tmp_path)).parent
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", f"-Dorg.xerial.snappy.lib.path={folder}")

    def run(master, source, target):
        options = ["--master", master, "--conf", "spark.ui.enabled=false"]
        command = [submit, *options, root / "examples/merge_with_spark.py", source, target, "3"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=400)

    return run


def plain(record):
    features = decode_example(record.training_example)
    return {key: list(values) for key, values in features.items()}


def test_exports_are_merged_without_repeats_and_import_with_the_same_features(
    client, merge, tmp_path
):
    inbox = tmp_path / "inbox"
    for device, examples in DEVICES.items():
        for half in (examples[::2], examples[1::2]):
            client.append(device, [TrainingExampleRecord.of(e, str(e["id"] % 300)) for e in half])
            python("export", device, f"{inbox}/{device}/", "--cursor", "up", "--origin", device)
    shutil.copytree(inbox / "old", inbox / "sent twice")
    python("export", "new", inbox / "overlap.parquet", "--origin", "new", "--where", "id < 400")
    (inbox / "old/.exampled-draft").write_text("half a file")
    client.set_schema("camera", SCHEMA)
    client.append("camera", [{"id": 600, "frame": np.eye(2, dtype=np.uint8), "words": [4, 5]}])
    python("export", "camera", inbox / "camera.parquet", "--origin", "camera")

    done = merge("local-cluster[2,1,1024]", inbox, tmp_path / "merged")
    assert "merged 10 files into 503 rows" in done.stdout, done.stderr[-3000:]
    assert done.stderr.count("Registered executor") == 2
    assert len(list((tmp_path / "merged").glob("*.parquet"))) == 3

    client.set_schema("all", {"frame": Array("uint8", (2, 2), default=np.zeros((2, 2), np.uint8))})
    python("import", "all", tmp_path / "merged")
    python("import", "all", tmp_path / "merged", "--again")
    merged = {plain(each)["id"][0]: each for each in client.read("all")}
    assert client.count("all") == len(merged) == 503
    for device in (*DEVICES, "camera"):
        for original in client.read(device):
            copy = merged[plain(original)["id"][0]]
            assert plain(copy) == plain(original)
            assert copy.resumption_token.startswith(device.encode() + b"/")
    selection = {"words": Sequence(int, allow_missing=True)}
    batch = next(client.read_tensors("all", schema=selection, batch_size=503))
    assert sorted(batch.lengths("words").tolist()) == [0] * 502 + [2]


def test_exports_without_an_origin_are_refused(client, fill, merge, tmp_path):
    fill(0, 3)
    python("export", "c", f"{tmp_path}/inbox/", "--cursor", "up", "--tokens")
    done = merge("local[1]", tmp_path / "inbox", tmp_path / "merged")
    assert done.returncode != 0 and "without --origin" in done.stdout + done.stderr
