"""The peers that Python reaches, served to the harness as JSON lines."""

import base64
import json
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import TypeAlias

import deltalake
import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from pypaimon_rust.datafusion import CommitMessage, PaimonCatalog, Table

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
BATCH_ROWS = 8192
POOL = ThreadPoolExecutor(CORES)

Part: TypeAlias = Callable[[], Iterable[pa.RecordBatch]]


def load(file: str) -> pa.Table:
    """Copies an Arrow file into memory."""
    with pa.OSFile(file) as source:
        return pa.ipc.open_file(source).read_all()


class Peer(ABC):
    def __init__(self) -> None:
        self.held: dict[str, list[pa.Table]] = {}

    def hold(self, name: str, file: str, lanes: str | None) -> None:
        """Keeps a commit's rows in memory, divided among writers if each row has a lane."""
        rows = load(file)
        if lanes is None:
            self.held[name] = [rows]
            return
        lane = pa.Array.from_buffers(pa.uint8(), len(rows), [None, pa.py_buffer(base64.b64decode(lanes))])
        self.held[name] = [rows.filter(pc.equal(lane, n)) for n in pc.unique(lane)]

    def write(self, table: str, commits: list[str], key: list[str]) -> None:
        for name in commits:
            self.commit(Path(table), self.held[name], key)

    def scan(self, table: str) -> int:
        """Decodes every value into Arrow arrays and counts the rows."""
        return sum(POOL.map(lambda part: sum(len(batch) for batch in part()), self.parts(Path(table))))

    def dump(self, table: str, file: str, like: str) -> None:
        """Stores what a scan returns, in the types of the Arrow file `like`."""
        schema = pa.ipc.open_file(like).schema
        with pa.ipc.new_stream(file, schema) as out:
            for part in self.parts(Path(table)):
                for batch in part():
                    out.write_batch(batch.cast(schema))

    @abstractmethod
    def commit(self, table: Path, lanes: list[pa.Table], key: list[str]) -> None: ...

    @abstractmethod
    def parts(self, table: Path) -> Iterator[Part]:
        """Yields the pieces of a scan, which may run side by side."""


class PaimonRust(Peer):
    @staticmethod
    def open(table: Path) -> Table:
        return PaimonCatalog({"warehouse": str(table.parent.parent)}).get_table((table.parent.stem, table.name))

    def commit(self, table: Path, lanes: list[pa.Table], key: list[str]) -> None:
        builder = self.open(table).new_batch_write_builder()

        def prepare(rows: pa.Table) -> list[CommitMessage]:
            write = builder.new_write()
            for batch in rows.to_batches():
                write.write_arrow(batch)
            return write.prepare_commit()

        builder.new_commit().commit([message for messages in POOL.map(prepare, lanes) for message in messages])

    def parts(self, table: Path) -> Iterator[Part]:
        options = {"read.batch-size": str(BATCH_ROWS), "source.split.target-size": "16mb"}
        builder = self.open(table).new_read_builder(options)
        splits = builder.new_scan().plan().splits()
        for core in range(CORES):
            yield partial(builder.new_read().read_arrow, splits[core::CORES])


class DeltaRs(Peer):
    ZSTD = deltalake.WriterProperties(compression="ZSTD", compression_level=1)

    def commit(self, table: Path, lanes: list[pa.Table], key: list[str]) -> None:
        if not table.exists():
            deltalake.write_deltalake(table, lanes[0], writer_properties=self.ZSTD)
            return
        same_key = " AND ".join(f"old.{column} = new.{column}" for column in key)
        merge = deltalake.DeltaTable(table).merge(
            lanes[0], same_key, source_alias="new", target_alias="old", writer_properties=self.ZSTD
        )
        merge.when_matched_update_all().when_not_matched_insert_all().execute()

    def parts(self, table: Path) -> Iterator[Part]:
        dataset = deltalake.DeltaTable(table).to_pyarrow_dataset()
        yield dataset.to_batches


class Floor(Peer):
    """Plain Parquet, a file to a core: no sorting, merging or commit."""

    def commit(self, table: Path, lanes: list[pa.Table], key: list[str]) -> None:
        table.mkdir(parents=True)
        rows = lanes[0]
        share = -(-len(rows) // CORES)

        def write(core: int) -> None:
            part = rows.slice(core * share, share)
            pq.write_table(part, table / f"{core}.parquet", compression="zstd", compression_level=1)

        list(POOL.map(write, range(CORES)))

    def parts(self, table: Path) -> Iterator[Part]:
        for file in table.iterdir():
            yield partial(pq.ParquetFile(file).iter_batches, batch_size=BATCH_ROWS, use_threads=False)


def convert(file: str, to: str) -> None:
    """Makes lakectl's input with a writer other than lake's own."""
    if to.endswith(".csv"):
        pyarrow.csv.write_csv(load(file), to)
    else:
        pq.write_table(load(file), to, compression="zstd", compression_level=1)


@cache
def database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": CORES, "autoinstall_known_extensions": False})


def export(file: str, to: str) -> None:
    """Has DuckDB turn Parquet into the text that it and lake then parse."""
    kind = "csv" if to.endswith(".csv") else "json"
    database().execute(f"COPY (FROM read_parquet($file)) TO $to (FORMAT {kind})", {"file": file, "to": to})


def parse(file: str, columns: list[tuple[str, str]]) -> int:
    """Has DuckDB parse every value, with the types given and nothing kept, and counts the rows."""
    read = "read_json($file, format = 'newline_delimited'"
    if file.endswith(".csv"):
        read = "read_csv($file, header = true, auto_detect = false"
    query = f"SELECT count(*), count(COLUMNS(*)) FROM {read}, columns = $columns)"
    return int(database().execute(query, {"file": file, "columns": dict(columns)}).fetchall()[0][0])


def main() -> None:
    peers: dict[str, Callable[[], Peer]] = {"paimon-rust": PaimonRust, "delta-rs": DeltaRs, "floor": Floor}
    peer = peers[sys.argv[1]]()
    operations: dict[str, Callable[..., object]] = {
        "hold": peer.hold,
        "write": peer.write,
        "scan": peer.scan,
        "dump": peer.dump,
        "convert": convert,
        "export": export,
        "parse": parse,
    }
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = {"result": operations[request["op"]](**request["args"])}
        except Exception as failure:
            reply = {"causes": [repr(failure)]}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
