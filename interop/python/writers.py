"""Creates and writes tables with pypaimon and paimon-rust: a JSON request a line on stdin, a reply on stdout."""

import json
import sys
import traceback
from pathlib import Path
from typing import TypedDict

import pyarrow as pa
from pypaimon import CatalogFactory, Schema
from pypaimon_rust.datafusion import PaimonCatalog


class Request(TypedDict):
    table: str
    rows: str  # an Arrow stream, whose schema is the table's
    primaryKey: list[str] | None
    partitionKeys: list[str] | None
    options: dict[str, str]


def write(writer: str, request: Request) -> None:
    """Commits the rows, first creating the table with pypaimon if there is none."""
    folder = Path(request["table"])
    database, warehouse = folder.parent.stem, {"warehouse": str(folder.parent.parent)}
    name = f"{database}.{folder.name}"
    rows = pa.ipc.open_stream(request["rows"]).read_all()
    catalog = CatalogFactory.create(warehouse)
    if not folder.exists():
        schema = Schema.from_pyarrow_schema(
            rows.schema, request["partitionKeys"], request["primaryKey"], request["options"]
        )
        catalog.create_database(database, ignore_if_exists=True)
        catalog.create_table(name, schema, ignore_if_exists=False)

    if writer == "pypaimon":
        builder = catalog.get_table(name).new_batch_write_builder()
        job = builder.new_write()
        job.write_arrow(rows)
    else:
        builder = PaimonCatalog(warehouse).get_table(name).new_batch_write_builder()
        job = builder.new_write()
        for batch in rows.to_batches():
            job.write_arrow(batch)
    builder.new_commit().commit(job.prepare_commit())


def main() -> None:
    for line in sys.stdin:
        message = json.loads(line)
        try:
            write(message["op"], message["args"])
            print("{}", flush=True)
        except Exception:
            print(json.dumps({"causes": [traceback.format_exc()]}), flush=True)


if __name__ == "__main__":
    main()
