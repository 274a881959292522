"""Loads files into a dedup log in parallel, as one commit.

    spark-submit load.py events/ wh/app.db/clicks --first-by received --job nightly --batch 20250304

Of the input's rows with one key, the log keeps that with the least --first-by. It keeps none if
it has the key already. The log must exist. Every node needs lakectl, pandas and pyarrow.
"""

import argparse
import itertools
import json
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import SparkSession


def prepare(lakectl: str, table: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Runs on an executor: writes one task's rows to files, and yields what to commit."""
    batches = iter(batches)
    first = next(batches, None)
    if first is None:
        return
    task = TaskContext.get()
    assert task is not None
    # Every attempt of a task has the same name, and the commit takes one of them.
    command = [lakectl, "write", table, "-", "--format", "arrow", "--prepare", "--task", str(task.partitionId())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        with suppress(BrokenPipeError), pa.ipc.new_stream(child.stdin, first.schema) as stream:
            for batch in itertools.chain([first], batches):
                stream.write_batch(batch)
        prepared, messages = child.communicate()
    if child.returncode != 0:
        raise RuntimeError(f"lakectl write exited with status {child.returncode}: {messages.decode()}")
    yield pa.RecordBatch.from_pydict({"prepared": [prepared]})


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input", help="the files to load")
    parser.add_argument("table", help="the log, at a place that every executor reaches")
    parser.add_argument("--first-by", required=True, metavar="COLUMN", help="orders the rows of a key; NULL is last")
    parser.add_argument("--job", required=True, help="names this load")
    parser.add_argument("--batch", required=True, help="numbers this run; a repeated number is skipped")
    parser.add_argument("--format", default="parquet", help="the input's format, as Spark names it")
    parser.add_argument("--tasks", type=int, help="the number of writing tasks; by default, one for each core")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keeps the prepared writes, for `lakectl commit`")
    parser.add_argument("--lakectl", default="lakectl", help="the program to run")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    table = args.table if "://" in args.table else str(Path(args.table).resolve())
    key = json.loads(subprocess.check_output([args.lakectl, "describe", table, "--json"]))["dedup_key"]
    if not key:
        raise SystemExit(f"{table} is not a dedup log: write it with the Paimon connector")

    with SparkSession.builder.appName(args.job).getOrCreate() as spark:
        rows = spark.read.format(args.format).load(args.input)
        tasks = args.tasks or spark.sparkContext.defaultParallelism
        # All rows of a key meet in one task, where lakectl keeps the first that it is sent.
        results = (
            rows.repartition(tasks, *(rows[f"`{name}`"] for name in key))
            .sortWithinPartitions(rows[args.first_by].asc_nulls_last())
            .mapInArrow(partial(prepare, args.lakectl, table), "prepared binary")
            .collect()
        )
    if not results:
        print(f"{args.input} has no rows")
        return

    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        files = [folder / f"{args.job}-{args.batch}-{n}.json" for n in range(len(results))]
        for file, result in zip(files, results, strict=True):
            file.write_bytes(result.prepared)
        commit = [args.lakectl, "commit", table, *files, "--job", args.job, "--batch", args.batch, "--json"]
        raise SystemExit(subprocess.call(commit))


if __name__ == "__main__":
    main()
