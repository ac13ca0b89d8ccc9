"""Times one process, and counts what it wrote."""

import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import polars as pl

PEERS = [sys.executable, str(Path(__file__).resolve().parent / "peers.py")]
# What the summary calls each kind of line, where it has another name.
COUNTERS = {
    "match": "matched",
    "amount_diff": "amount_diff_count",
    "timing_diff": "timing_diff_count",
    "value_mismatch": "rows_with_mismatches",
    "amounts_differ": "amount_diff_count",
    "dates_differ": "timing_diff_count",
    "only_in_left": "unmatched_left",
    "only_in_right": "unmatched_right",
    "mismatches": "rows_with_mismatches",
}


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    rss_mib: float


class Failed(SystemExit):
    """A run that ended in an error. Unless it is caught, it ends the script with its message."""


def measure(command: list[str], folder: Path, stdout: Path) -> Usage:
    """It runs in `folder`, where a table job's paths start."""
    with stdout.open("wb") as sink, tempfile.NamedTemporaryFile("r") as usage:
        timed = ["time", "-q", "-f", "%U %S %M", "-o", usage.name, *command]
        start = time.perf_counter()
        done = subprocess.run(timed, cwd=folder, stdout=sink, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
        differences_found = done.returncode == 1 and command[1] == "run" and b"Error" not in done.stderr
        if done.returncode and not differences_found:
            raise Failed(f"{Path(command[0]).name} failed: {done.stderr.decode(errors='replace').strip()[-400:]}")
        user, system, rss_kib = map(float, usage.read().split())
        return Usage(seconds, user + system, rss_kib / 1024)


def named(counts: list[tuple[str, int]]) -> Counter[str]:
    kinds = [(kind.lower().replace(" ", "_"), count) for kind, count in counts]
    return Counter({COUNTERS.get(kind, kind): count for kind, count in kinds})


def tally(rows: pl.LazyFrame, kind: pl.Expr) -> Counter[str]:
    return named(rows.select(kind=kind).drop_nulls().group_by("kind").len().collect(engine="streaming").rows())


def csv_counts(output: Path) -> Counter[str]:
    return tally(pl.scan_csv(output, infer_schema=False), pl.first())


def written_counts(output: Path, form: str) -> Counter[str]:
    """Counts the lines of each kind. A page, which lists only some, and a JSON document are taken at their word."""
    line = pl.col("line")
    if form == "csv":
        return csv_counts(output)
    if form == "table":
        return tally(pl.scan_lines(output), line.str.head(24).str.extract(r"^([a-z_]+) "))
    if form == "ndjson":
        return tally(pl.scan_lines(output), line.str.head(80).str.extract(r'"(?:type|outcome)":"([a-z_]+)"'))
    if form == "xlsx":
        with zipfile.ZipFile(output) as archive:
            filters = re.findall(r"'?([\w ]+)'?!\$A\$1:\$\w+\$(\d+)", archive.read("xl/workbook.xml").decode())
        return named([(sheet, int(last_row) - 1) for sheet, last_row in filters])
    if form == "html":
        found = re.findall(r">([A-Z][a-z ]+)</text>.*?>([\d,]+)[ <]", output.read_text())
        return named([(title, int(count.replace(",", ""))) for title, count in reversed(found)])
    with output.open() as file:
        found = re.findall(r'^    "(\w+)": (\d+),', file.read(4096), re.MULTILINE)
    return named([(counter, int(count)) for counter, count in found])
