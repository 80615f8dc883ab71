"""Merges many devices' Parquet exports, removes repeated rows, and writes shards.

Usage: spark-submit merge_with_spark.py INPUT_FOLDER OUTPUT_FOLDER [SHARDS]

The exports must have been made with --origin. `python -m exampled import` takes the output.
"""

import sys
from collections import defaultdict
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql
from pyspark.sql import types

# Where devices disagree on a column's type, as when one has stored 18 and another 18.5, the merged
# column gets a type that holds both. The import warns if its float32 would change a large number.
WIDENINGS = {("bigint", "float", "double"): "double", ("string", "binary"): "binary"}


def schema_of(path: str) -> bytes:
    return bytes(pq.read_schema(path).serialize())


def find_exports(folder: str) -> list[str]:
    """Returns the finished files below a folder or a URL. A draft's name starts with a dot."""
    local = "://" not in folder
    system, root = (
        (pyarrow.fs.LocalFileSystem(), folder) if local else pyarrow.fs.FileSystem.from_uri(folder)
    )
    found = system.get_file_info(pyarrow.fs.FileSelector(root, recursive=True))
    return [
        folder + file.path.removeprefix(root)
        for file in found
        if file.is_file and file.extension == "parquet" and not file.base_name.startswith(".")
    ]


def common_type(name: str, first: Any, second: Any) -> Any:
    if first == second:
        return first
    if isinstance(first, types.ArrayType) or isinstance(second, types.ArrayType):
        elements = (getattr(each, "elementType", each) for each in (first, second))
        return types.ArrayType(common_type(name, *elements))
    for names, wider in WIDENINGS.items():
        if first.simpleString() in names and second.simpleString() in names:
            return types.DataType.fromDDL(wider)
    sys.exit(
        f"column {name!r} is {first.simpleString()} in some files and {second.simpleString()} in "
        "others"
    )


def column(name: str) -> Any:
    return sql.col("`" + name.replace("`", "``") + "`")


def converted(field: Any, wanted: Any) -> Any:
    """A device on which a feature always has one value exports it as no list."""
    values = column(field.name)
    if isinstance(wanted, types.ArrayType) and not isinstance(field.dataType, types.ArrayType):
        values = sql.when(values.isNotNull(), sql.array(values))
    return values.cast(wanted).alias(field.name)


def main() -> None:
    source, target = sys.argv[1:3]
    shards = int(sys.argv[3]) if len(sys.argv) > 3 else 8
    spark = SparkSession.builder.config("spark.sql.caseSensitive", True).getOrCreate()
    if not (paths := find_exports(source)):
        sys.exit(f"{source} has no Parquet files")

    # Spark's own mergeSchema refuses columns whose types differ, so files are read by their schema.
    groups: dict[bytes, list[str]] = defaultdict(list)
    for path, schema in zip(paths, spark.sparkContext.parallelize(paths).map(schema_of).collect()):
        groups[schema].append(path)
    frames = []
    wanted: dict[str, Any] = {}
    metadata: dict[str, dict[str, str]] = defaultdict(dict)
    for schema, files in groups.items():
        frames.append(spark.read.parquet(*files))
        if (
            "_token" not in frames[-1].columns
            or frames[-1].where(~column("_token").rlike("/ex1[.][0-9a-f]{16}/[0-9]+$")).head()
        ):
            sys.exit(f"{files[0]}, or a file like it, was exported without --origin")
        for field in frames[-1].schema:
            known = wanted.get(field.name, field.dataType)
            wanted[field.name] = common_type(field.name, known, field.dataType)
        # Spark would drop Arrow's metadata, which tells an import what is a feature list.
        for field in pa.ipc.read_schema(pa.py_buffer(schema)):
            metadata[field.name] |= {
                k.decode(): v.decode() for k, v in (field.metadata or {}).items()
            }

    aligned = (
        frame.select([converted(field, wanted[field.name]) for field in frame.schema])
        for frame in frames
    )
    rows = reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), aligned)
    rows = rows.repartition(shards, "_token").dropDuplicates(["_token"])
    rows = rows.select([column(name).alias(name, metadata=metadata[name]) for name in wanted])
    rows.write.parquet(target)
    print(f"merged {len(paths):,} files into {spark.read.parquet(target).count():,} rows")


if __name__ == "__main__":
    main()
