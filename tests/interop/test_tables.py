"""Tables, with the real pyarrow, pandas, Polars and DuckDB."""

import datetime
import decimal
import json
import random
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import exampled
from exampled import Array, FixedLen, Selection, Sequence

ROWS = [
    {"city": "Łódź", "mass": 18.0, "n": -1, "tags": ["a", "b"]},
    {"city": None, "mass": 18.5, "n": 2**62, "tags": []},
    {"city": "", "mass": None, "n": None, "tags": None},
]


@pytest.fixture
def notices():
    return []


@pytest.fixture
def client(daemon, notices):
    with exampled.Client(daemon.socket, on_notice=notices.append) as connected:
        yield connected


def rows_of(client, *arguments, **options):
    return client.read_table("c", *arguments, **options).read_all().to_pylist()


def command(*arguments):
    words = [sys.executable, "-m", "exampled", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True)


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: pa.RecordBatchReader.from_batches(table.schema, table.to_batches(1)),
        lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
        lambda table: pl.from_arrow(table).with_columns(pl.col("city").cast(pl.Categorical)),
        pl.from_arrow,
        duckdb.from_arrow,
    ],
)
def test_a_table_of_any_library_comes_back_with_its_types(client, notices, convert):
    assert client.append_table("c", convert(pa.Table.from_pylist(ROWS))).stored == 3
    table = client.read_table("c").read_all()
    assert table.to_pylist() == ROWS
    assert table.schema.types == [pa.string(), pa.float32(), pa.int64(), pa.list_(pa.string())]
    assert not notices


def test_each_library_reads_a_collection_in_one_line(client, fill):
    fill(0, 10_000)
    total = sum(range(10_000))
    assert client.read_table("c").read_pandas()["n"].sum() == total
    assert pl.DataFrame(client.read_table("c"))["n"].sum() == total
    assert duckdb.from_arrow(client.read_table("c")).sum("n").fetchone() == (total,)


def test_rows_have_the_bytes_that_appending_dicts_gives(client):
    rng = random.Random(1)
    makers = {
        "b": lambda: rng.randbytes(rng.choice((0, 3, 127, 128, 300))),
        "f": lambda: rng.gauss(0, 1),
        "i": lambda: rng.getrandbits(63) * rng.choice((1, -1)) >> rng.randrange(64),
    }
    rows = [{key: make() for key, make in makers.items()} for _ in range(2000)]
    for row in rows:
        row["lists"] = {
            key: [make() for _ in range(rng.randint(1, 40))] for key, make in makers.items()
        }
        row[rng.choice(list(row))] = None
    client.append_table("c", pa.Table.from_pylist(rows)[5:])
    stored = [record.training_example for record in client.read("c")]
    assert stored == [exampled.encode_example(row) for row in rows[5:]]


def test_values_keep_their_digits_where_a_kind_can(client, notices):
    at = pd.date_range("2026-01-01", periods=2, freq="1500ms", tz="Europe/Paris")
    frame = pd.DataFrame(
        {
            "day": [20240229, None],
            "id": np.array([2**64 - 1, 1], np.uint64),
            "on": [True, False],
            "date": [datetime.date(1970, 1, 2), None],
            "price": [decimal.Decimal("1.25"), None],
            "grid": [np.eye(2), np.eye(2)],
        },
        at,
    )
    client.append_table("c", frame)
    assert rows_of(client)[0] == {
        "index": 1767222000000,
        "day": 20240229,
        "id": "18446744073709551615",
        "on": 1,
        "date": 86_400_000,
        "price": 1.25,
        "grid": [1, 0, 0, 1],
    }
    assert len(notices) == 1 and "'id' has integers past int64" in notices[0]


@pytest.mark.parametrize(
    "values, remedy",
    [([1767225600.5], "Array"), ([1e39], "Array"), (pd.to_datetime([1_000_001]), "int64")],
)
def test_values_that_no_kind_keeps_are_warned_of_once(client, notices, values, remedy):
    client.append_table("c", pd.DataFrame({"t": list(values) * 40_000}))
    assert len(notices) == 1 and "'t'" in notices[0] and remedy in notices[0]


def test_a_column_keeps_the_kind_of_the_records_there(client):
    client.append("c", [{"m": 18.5, "n": 1}])
    client.append_table("c", pd.DataFrame({"m": [18], "n": [2.0]}))
    assert client.infer_schema("c") == {"m": FixedLen(float), "n": FixedLen(int)}
    with pytest.raises(exampled.InvalidArgumentError, match="'n' is int .* has 2.5 in row 1"):
        client.append_table("c", pd.DataFrame({"n": [2, 2.5]}))
    assert client.count("c") == 2


def test_features_of_mixed_kinds_and_bytes_are_read_whole(client):
    client.append("c", [{"m": 18, "x": 1, "raw": b"\xff"}, {"m": 18.5, "x": "a", "none": []}])
    assert rows_of(client) == [
        {"m": 18.0, "raw": b"\xff", "x": "1", "none": None},
        {"m": 18.5, "raw": None, "x": "a", "none": None},
    ]


def test_arrays_and_sequences_go_through_tables(client):
    schema = {"t": Array("float64"), "grid": Array("uint8", (2, 2)), "words": Sequence(bytes)}
    client.set_schema("c", schema)
    row = {"t": 1767225600.123, "grid": [[1, 2], [3, 255]], "words": ["a", "b"]}
    rows = [{**row, "ragged": [[1], [2, 3]]}, {**row, "words": [], "ragged": [[]]}]
    client.append_table("c", pa.Table.from_pylist(rows))
    assert rows_of(client) == rows
    batch = next(client.read_tensors("c"))
    assert (batch["grid"].shape, batch.lengths("words").tolist()) == ((2, 2, 2), [2, 0])


def test_tokens_and_arrivals_are_columns_and_make_a_copy_idempotent(client):
    client.append_table("c", pd.DataFrame({"id": [7, 8], "n": [0, 1]}), token_column="id")
    for n in range(2, 600):
        client.append("c", [exampled.TrainingExampleRecord.of({"n": n}, str(n + 7))])
    rows = rows_of(client, tokens=True)
    assert [row["_token"] for row in rows] == [str(n + 7) for n in range(600)]
    for row in rows[::50]:
        since = Selection(since=row["_arrived"])
        assert client.count("c", since) == sum(each["_arrived"] >= row["_arrived"] for each in rows)
    assert client.append_table("c", client.read_table("c", tokens=True)).duplicates == 600


def test_a_table_has_only_the_records_that_were_there_even_through_a_restart(daemon, client, fill):
    for begin in range(0, 100_000, 10_000):
        fill(begin, begin + 10_000)
    batches = client.read_table("c", Selection(shuffle=1))
    first = batches.read_next_batch()
    client.append("c", [{"other": "later"}])
    daemon.restart()
    numbers = first["n"].to_pylist() + batches.read_all()["n"].to_pylist()
    assert sorted(numbers) == list(range(100_000))
    with pytest.raises(exampled.InvalidArgumentError, match="endless"):
        client.read_table("c", Selection(epochs=exampled.FOREVER))


def test_a_row_that_is_too_large_stops_the_table_or_is_skipped(client, notices):
    table = pa.table({"n": [0, 1, 2], "text": ["", "x" * 60_000, ""]})
    with pytest.raises(exampled.InvalidArgumentError, match="row 1 is 60,0.. bytes"):
        client.append_table("c", table)
    assert client.append_table("c", table, skip_invalid=True).skipped == 1
    assert [row["n"] for row in rows_of(client)] == [0, 0, 2] and "skipped row 1" in notices[0]


def test_missing_values_of_pandas_are_left_out_of_a_dict(client):
    client.append("c", [{"a": pd.NA, "b": pd.NaT, "c": pd.array([1, None]), "d": pd.Series([2])}])
    np.testing.assert_equal(next(client.read("c")).features(), {"c": [1, np.nan], "d": [2]})


@pytest.mark.parametrize("orient", ["columns", "records"])
def test_what_pandas_writes_is_imported(daemon, client, orient):
    frame = pd.DataFrame({"day": [20240229, None], "text": ['a,"b"\nc', "d"], "m": [1, 1.5]})
    for text in (frame.to_json(orient=orient), frame.to_csv(index=False, sep=";", decimal=",")):
        daemon.ctl("import", "c", "-", input=text.encode())
        pd.testing.assert_frame_equal(
            client.read_table("c").read_pandas(), frame, check_dtype=False
        )
        client.delete("c")


def test_parquet_is_imported_once_and_exported_through_a_cursor(client, tmp_path):
    table = pa.table({"n": range(9000), "year": [2025, 2026] * 4500})
    pq.write_to_dataset(table, tmp_path / "in", ["year"])
    (tmp_path / "in/_SUCCESS").touch()
    for stored in (9000, 0):
        assert (
            json.loads(command("import", "c", tmp_path / "in", "--json").stdout)["stored"] == stored
        )
    for records in (9000, 0):
        done = command("export", "c", tmp_path / f"{records}.parquet", "--cursor", "k", "--commit")
        assert f"exported {records:,} records" in done.stdout
    assert pq.read_table(tmp_path / "9000.parquet").sort_by("n") == table

    changed = next((tmp_path / "in/year=2025").iterdir())
    pq.write_table(table[:5], changed)
    assert "use --again" in command("import", "c", changed).stderr


def test_a_parquet_import_that_is_killed_goes_on(daemon, client, tmp_path, wait_until):
    pq.write_table(pa.table({"n": range(1_000_000)}), tmp_path / "f")
    with subprocess.Popen(
        [sys.executable, "-m", "exampled", "import", "c", tmp_path / "f"]
    ) as first:
        wait_until(lambda: any(each.records for each in client.collections()))
        first.kill()
    daemon.restart()
    assert command("import", "c", tmp_path / "f").returncode == 0
    assert (client.read_table("c").read_all()["n"].to_numpy() == np.arange(1_000_000)).all()


def test_a_wrong_file_and_a_failed_export_leave_nothing(client, fill, tmp_path):
    (tmp_path / "f.csv").write_text("a,b\n1,2\n")
    assert "examplectl import" in command("import", "c", tmp_path / "f.csv").stderr
    fill(0, 10_000)
    export = f"{sys.executable} -m exampled export c out --cursor k --commit"
    script = f"trap '' XFSZ; ulimit -f 1; exec {export}"
    done = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["f.csv"]
    assert client.count("c", Selection(cursor="k")) == 10_000


@pytest.mark.parametrize(
    "column, cause",
    [
        (pa.array([[[1, 2], [3, 4], [5, 6]]]), "another shape"),
        (pa.FixedShapeTensorArray.from_numpy_ndarray(np.zeros((1, 3, 2))), "another shape"),
        (
            pa.FixedShapeTensorArray.from_numpy_ndarray(np.zeros((2, 3, 2)).transpose(0, 2, 1)),
            "permuted",
        ),
        (pa.array(["123456"]), "is text"),
        (pa.array(pd.period_range("2026-01", periods=1, freq="M")), "to_timestamp"),
    ],
)
def test_a_column_that_would_be_scrambled_is_refused(client, column, cause):
    client.set_schema("c", {"m": Array("uint8", (2, 3))})
    with pytest.raises(exampled.InvalidArgumentError, match=cause):
        client.append_table("c", pa.table({"m": column}))


def test_a_frame_keeps_its_nan_in_an_array_and_may_have_a_column_as_its_index(client):
    client.set_schema("c", {"at": Array("float64")})
    frame = pd.DataFrame({"at": [1767225600.25, np.nan], "n": [1, 2]})
    client.append_table("c", frame.set_index("n", drop=False))
    pd.testing.assert_frame_equal(client.read_table("c").read_pandas(), frame)


def test_parquet_keeps_a_range_index_and_the_zeros_in_folder_names(client, tmp_path):
    pd.DataFrame({"v": [7, 8]}, pd.RangeIndex(100, 102, name="id")).to_parquet(tmp_path / "one")
    large = decimal.Decimal("1234567890123456789.0")
    pl.DataFrame({"year": [2026], "d": [large]}).write_parquet(tmp_path / "pl", partition_by="year")
    pq.write_to_dataset(pa.table({"zip": ["02134"], "v": [9]}), tmp_path / "pq", ["zip"])
    assert command("import", "c", *(tmp_path / name for name in ("one", "pl", "pq"))).stderr == ""
    assert [{k: v for k, v in row.items() if v is not None} for row in rows_of(client)] == [
        {"v": 7, "id": 100},
        {"v": 8, "id": 101},
        {"year": 2026, "d": 1234567890123456789},
        {"v": 9, "zip": "02134"},
    ]


def test_feature_lists_are_still_that_after_parquet(client, tmp_path):
    example = exampled.encode_example({"s": [[1, 2], [3, 4]]}, {"s": Sequence(int, (2,))})
    client.append("a", [example])
    command("export", "a", tmp_path / "f")
    command("import", "c", tmp_path / "f")
    assert [record.training_example for record in client.read("c")] == [example]
