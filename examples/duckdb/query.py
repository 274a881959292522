"""Runs DuckDB SQL over a table, which the query knows as t.

    python query.py wh/app.db/orders "SELECT city, sum(total) FROM t GROUP BY city" --select city,total

Further arguments go to `lakectl scan`: --select and --where spare it work, and --snapshot reads
the past. The rows are streamed, so the query may read t only once. The result is printed as CSV.
"""

import csv
import subprocess
import sys

import duckdb
import pyarrow as pa


def main(table: str, sql: str, *scan_flags: str) -> None:
    with subprocess.Popen(["lakectl", "scan", table, "--format", "arrow", *scan_flags], stdout=subprocess.PIPE) as scan:
        assert scan.stdout is not None
        if not scan.stdout.peek(1):  # type: ignore[attr-defined]
            raise SystemExit(scan.wait())
        result = duckdb.connect().register("t", pa.ipc.open_stream(scan.stdout)).execute(sql)
        rows = result.fetchall()
        # A scan that fails midway can look like a short table, so its status decides.
        while scan.stdout.read(1 << 20):
            pass
    if scan.returncode != 0:
        raise SystemExit(scan.returncode)
    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(column[0] for column in result.description)
    output.writerows(rows)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
