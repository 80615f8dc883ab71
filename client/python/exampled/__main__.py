"""`python -m exampled`, which imports and exports Parquet files."""

import argparse
import json
import os
import re
import sys
from contextlib import nullcontext
from datetime import datetime, timedelta
from pathlib import Path

from ._client import Client
from ._errors import Error
from ._reading.selection import Moment, Selection
from ._tables import require_pyarrow

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AGE = re.compile(r"(\d+(?:\.\d+)?)(ms|s|m|h|d|w)")


def _say(text: str) -> None:
    printable = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    print(f"exampled: {printable}", file=sys.stderr)


def time_or_age(text: str) -> Moment:
    if text and not _AGE.sub("", text):
        return timedelta(seconds=sum(float(n) * _SECONDS[unit] for n, unit in _AGE.findall(text)))
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def shard(text: str) -> tuple[int, int]:
    index, count = text.split("/")
    return int(index), int(count)


def origin(text: str) -> str:
    if not text or not text.isascii():
        raise ValueError(text)
    return text


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m exampled", description="Imports and exports Parquet files."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    importing = commands.add_parser("import", help="store the rows of Parquet files or folders")
    exporting = commands.add_parser("export", help="write records to a Parquet file")
    parser.add_argument("--socket", metavar="PATH", help="the daemon's socket")
    for command in (importing, exporting):
        command.add_argument("collection")
        command.add_argument("--socket", metavar="PATH", default=argparse.SUPPRESS)
        command.add_argument("--json", action="store_true", help="print the report as JSON")

    add = importing.add_argument
    add("paths", nargs="+", type=Path, metavar="path")
    add("--token-field", metavar="NAME", help="the column that holds each record's token")
    add("--skip-invalid", action="store_true", help="count rows that are refused, and go on")
    add("--again", action="store_true", help="import from the start, whatever was imported before")

    add = exporting.add_argument
    add("path", help="a file, or FOLDER/ for a new file with what is new to --cursor")
    add(
        "--origin",
        metavar="NAME",
        type=origin,
        help="name this device, and give each row an identity",
    )
    add("--after", metavar="TOKEN", type=os.fsencode, help="only the records after this token")
    add("--cursor", metavar="NAME", help="only the records after the cursor's last commit")
    add("--since", metavar="TIME", type=time_or_age, help="an age like 30d, or a time")
    add("--until", metavar="TIME", type=time_or_age)
    add("--where", metavar="FILTER")
    add("--shuffle", metavar="SEED", type=int)
    add("--epochs", metavar="N", type=int)
    add("--shard", metavar="I/N", type=shard)
    add("--replay", action="store_true", help="after an end token, read everything again")
    add("--limit", metavar="N", type=int, help="stop after this many records")
    add("--tokens", action="store_true", help="add the columns _token and _arrived")
    add("--commit", action="store_true", help="move the cursor once the file is safely on disk")
    return parser


def _import(client: Client, options: argparse.Namespace) -> None:
    from ._tables.appender import TableAppender
    from ._tables.parquet import find_files, import_files

    files = [file for path in options.paths for file in find_files(path)]
    appender = TableAppender(client, options.collection, options.token_field, options.skip_invalid)
    counts = import_files(appender, files, options.again)
    client.append(options.collection, [])  # An empty file still makes the collection.
    report = {"stored": counts.stored, "duplicates": counts.duplicates, "skipped": counts.skipped}
    text = "stored {stored:,} records, {duplicates:,} duplicates, {skipped:,} skipped"
    print(json.dumps(report) if options.json else text.format(**report))


def _export(client: Client, options: argparse.Namespace) -> None:
    from ._tables.export import FolderExport, export_file, locked
    from ._tables.table_read import TableRead

    names = "after", "cursor", "since", "until", "where", "shuffle", "epochs", "shard", "replay"
    selection = Selection(**{name: getattr(options, name) for name in names})
    path, into_folder = Path(options.path), _is_folder(options.path)
    with locked(path) if into_folder else nullcontext():
        read = TableRead(
            client,
            options.collection,
            selection,
            options.tokens,
            options.limit,
            origin=options.origin or "",
            with_state=into_folder,
        )
        if into_folder:
            records, files = FolderExport(read).write(path, options.origin or options.collection)
        else:
            records, files = export_file(read, path), [path]
            if options.commit:
                read.reader.commit()
    report = {
        "records": records,
        "token": read.reader.token.decode(),
        "missed": read.reader.missed,
        "files": [str(file) for file in files],
    }
    text = "exported {records:,} records\nlast token: {token}"
    print(json.dumps(report) if options.json else text.format(**report))


def _is_folder(path: str) -> bool:
    return path.endswith("/") or os.path.isdir(path)


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    if options.command == "export" and options.commit and not options.cursor:
        parser.error("--commit needs --cursor")
    if options.command == "export" and _is_folder(options.path):
        if not options.cursor or options.shard or options.replay or options.epochs:
            parser.error(
                "an export into a folder needs --cursor, and takes neither --shard nor an option "
                "that repeats records"
            )
    try:
        require_pyarrow()
        with Client(options.socket, on_notice=_say) as client:
            (_import if options.command == "import" else _export)(client, options)
    except (Error, OSError, ImportError) as error:
        _say(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
