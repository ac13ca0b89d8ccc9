#!/usr/bin/env python3
"""Time tieout on every input format, pass, rule family and output format, and print a line of Markdown for each.

    matrix.py BINARY [PATH...] [--rows N...] [--out FILE]

Each PATH selects the paths whose names contain it, such as `input/` or `gzip`. A path runs through the command line,
again within a budget, and through the library (`cargo build --release --examples`); then DuckDB or Polars does the
same job. Every run's counts are checked against the planted ones. Exits 1 if a run fails or a count is wrong.

Needs GNU time, gzip, zstd and `pip install -r requirements.txt`.
"""

import argparse
import json
import math
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from cases import CASES, PLAIN, TABLE, Case
from datasets import WRITERS
from generate import Truth
from runs import PEERS, Failed, Usage, measure, written_counts

RATIO_MIN = 2
# For a path that no peer can do: how many times the plain run's time it may take for each byte read or written.
COST_MAX = 4
# Time over n log n may rise this much from one size to the next, as the caches run out.
GROWTH_MAX = 1.5
LONG_ROWS_MIN = 100_000
HEADER = """\
| Path | Rows | Seconds | MiB | In budget: s | MiB | Library: s | Peer: s | Ratios | Short of the aim |
|---|--:|--:|--:|--:|--:|--:|--:|---|---|"""
LEGEND = """
Ratios are the faster peer's time over ours at each size ({sizes} rows a side, or a path's most). A figure in
brackets is our cost per byte read and written, over that of input/csv or table/plain. The other columns are for the
most rows, and the budget is {memory_mb} MiB. A peer's time includes starting Python, which is most of it at the small
sizes. It all took {minutes:.1f} minutes."""


@dataclass
class Result:
    rows: int
    runs: dict[str, Usage]
    faults: list[str]
    bytes_moved: int = 0


def prepare(data: Path, name: str, rows: int) -> tuple[Path, Truth]:
    folder = data / f"{name}-{rows}"
    truth = folder / "truth.json"
    if not truth.exists():
        folder.mkdir(parents=True, exist_ok=True)
        truth.write_text(json.dumps(WRITERS[name](rows, folder)))
    return folder, json.loads(truth.read_text())


def commands(args: argparse.Namespace, case: Case, folder: Path, scratch: Path) -> dict[str, tuple[list[str], Path]]:
    """Each way to do the job, and the file that it leaves. Ours write to standard output."""
    job, ours = scratch / "job.yaml", scratch / "result"
    sources = case.job.get("sources", {}).items()
    # A pair config's patterns start at its own folder.
    placed = {
        side: source | {"file_pattern": str(folder / source["file_pattern"])}
        for side, source in sources
        if source["file_pattern"] != "-"
    }
    job.write_text(json.dumps(case.job | ({"sources": dict(sources) | placed} if placed else {})))
    verb = "run" if case.is_table else "reconcile"
    cli = [str(args.binary), verb, "-c", str(job), "--format", case.form, "--out", "-"]
    theirs = scratch / ("peer.json" if "json" in case.form else "peer.csv")
    peer = ["ledger", str(folder), case.mode, str(theirs)]
    ways = {
        "cli": (cli, ours),
        "budget": ([*cli, "--max-memory-mb", str(args.memory_mb)], ours),
        "library": ([str(args.library), verb, str(job), case.form], ours),
    }
    if case.query:
        ways["DuckDB"] = ([*PEERS, "duckdb", *peer, "--query", case.query], theirs)
    if case.polars:
        ways["Polars"] = ([*PEERS, "polars", *peer, "--extension", case.polars], theirs)
    pipe = ["sh", "-c", 'cat left.csv | "$@"', "sh"] if case.is_piped else []
    return {way: (pipe + command, out) for way, (command, out) in ways.items() if way.lower() not in args.skip}


def run_case(args: argparse.Namespace, case: Case, rows: int) -> Result:
    folder, planted = prepare(args.data, case.data, rows)
    truth = case.expect(planted)
    if case.mode != "all":
        truth.pop("matched", None)
    inputs = sorted(folder.glob(case.files))
    subprocess.run(["cat", *inputs], stdout=subprocess.DEVNULL, check=True)
    result = Result(rows, {}, [])
    with tempfile.TemporaryDirectory(dir=args.data) as name:
        scratch = Path(name)
        for way, (command, out) in commands(args, case, folder, scratch).items():
            form = {".csv": "csv", ".json": "ndjson"}.get(out.suffix, case.form)
            usages = []
            try:
                for _ in range(args.runs):
                    usages.append(measure(command, folder, scratch / "result"))
                    counts = written_counts(out, form)
                    if way == "cli":
                        result.bytes_moved = sum(path.stat().st_size for path in [*inputs, out])
                    out.unlink()
                    if any(counts[kind] != count for kind, count in truth.items()):
                        raise Failed(f"wrote {dict(counts)}, expected {truth}")
                result.runs[way] = sorted(usages)[len(usages) // 2]
            except Failed as failure:
                print(f"{case.name}, {rows} rows, {way}: {failure}", file=sys.stderr)
                result.faults.append(f"FAILED: {way}")
    return result


def peer_of(result: Result) -> str:
    """The faster one, or nothing."""
    return min(result.runs.keys() & {"DuckDB", "Polars"}, key=result.runs.__getitem__, default="")


def rate(case: Case, result: Result, plain: Result, memory_mb: int) -> tuple[str, list[str]]:
    """The ratio at one size, and what falls short there."""
    runs, flags, peer = result.runs, list(result.faults), peer_of(result)
    if "budget" in runs and runs["budget"].rss_mib > memory_mb:
        flags.append("over budget")
    if "cli" not in runs or "cli" not in plain.runs:
        return "?", flags
    cost = runs["cli"].seconds / result.bytes_moved / (plain.runs["cli"].seconds / plain.bytes_moved)
    # With few rows, the time to start hides the time for each byte.
    is_long = result.rows >= LONG_ROWS_MIN
    if not peer:
        return f"({cost:.1f})", flags + [f"cost over {COST_MAX}"] * (is_long and cost > COST_MAX)
    speeds = {way: runs[peer].seconds / runs[way].seconds for way in ("cli", "budget", "library") if way in runs}
    if slow := [way for way, speed in speeds.items() if speed < RATIO_MIN]:
        flags.append(f"under {RATIO_MIN}x ({', '.join(slow)})")
    if case.costs_like_plain:
        return f"{speeds['cli']:.1f}x ({cost:.2f})", flags + ["dearer per byte"] * (is_long and cost > 1)
    return f"{speeds['cli']:.1f}x", flags


def growth(smaller: Result, larger: Result) -> float:
    """How much the time over n log n rises."""
    before, after = (run.runs["cli"].seconds / (run.rows * math.log(run.rows)) for run in (smaller, larger))
    return after / before


def table_line(case: Case, results: list[Result], plains: list[Result], memory_mb: int) -> str:
    """`results` are by size, and each has its plain run in `plains`."""
    ratios, flags = [], []
    for result, plain in zip(results, plains, strict=True):
        ratio, own_flags = rate(case, result, plain, memory_mb)
        ratios.append(ratio)
        flags += [f"{result.rows:,}: {', '.join(own_flags)}"] if own_flags else []
    for smaller, larger in pairwise(result for result in results if "cli" in result.runs):
        if growth(smaller, larger) > GROWTH_MAX:
            flags.append(f"{larger.rows:,}: grows {growth(smaller, larger):.1f} times as fast as n log n")
    most = results[-1]

    def cells(way: str, *layouts: str) -> list[str]:
        return [layout.format(most.runs[way]) if way in most.runs else "" for layout in layouts]

    seconds, mib, peer = "{0.seconds:.2f}", "{0.rss_mib:.0f}", peer_of(most)
    line = [case.name, f"{most.rows:,}", *cells("cli", seconds, mib), *cells("budget", seconds, mib)]
    line += [*cells("library", seconds), *cells(peer, f"{peer} {seconds}"), ", ".join(ratios), "; ".join(flags)]
    return f"| {' | '.join(line)} |"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=lambda text: Path(text).resolve())
    parser.add_argument("paths", nargs="*", metavar="PATH")
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 100_000, 5_000_000], help="a side")
    parser.add_argument("--memory-mb", type=int, default=64, help="the budget; the peers have none")
    parser.add_argument("--runs", type=int, default=1, help="of each, of which the median counts")
    parser.add_argument("--skip", nargs="+", default=[], choices=["budget", "library", "duckdb", "polars"])
    parser.add_argument("--library", type=Path, help="examples/run_job.rs, built; by default it is beside BINARY")
    parser.add_argument("--out", type=Path, help="write the table here too, line by line")
    parser.add_argument("--data", type=Path, default=Path(tempfile.gettempdir(), "tieout-matrix"), help="a cache")
    parser.add_argument("--prepare", action="store_true", help="only generate the data")
    parser.add_argument("--delete", action="store_true", help="delete each set of data after its last use")
    args = parser.parse_args()
    args.data, args.library = args.data.resolve(), (args.library or args.binary.parent / "examples/run_job").resolve()
    if not (args.library.exists() or "library" in args.skip or args.prepare):
        parser.error(f"{args.library} is absent: build the examples, or add --skip library")
    if min(args.rows) < 1000:
        parser.error("the answers are planted for 1,000 rows or more")
    return args


def main() -> int:
    args = arguments()
    chosen = [case for case in CASES if any(part in case.name for part in args.paths or [""])]
    # Each path's rows, and the size that asked for them. One that has reached its most rows does not run again.
    plan = [(case, {min(size, case.rows_max or size): size for size in sorted(args.rows)}) for case in chosen]
    if args.prepare:
        for case, sizes in plan:
            for rows in sizes:
                prepare(args.data, case.data, rows)
        return 0

    def show(line: str, mode: str = "a") -> None:
        print(line, flush=True)
        if args.out:
            with args.out.open(mode) as file:
                print(line, file=file)

    done: dict[tuple[str, int], Result] = {}

    def result_of(case: Case, rows: int) -> Result:
        if (case.name, rows) not in done:
            done[case.name, rows] = run_case(args, case, rows)
        return done[case.name, rows]

    start = time.perf_counter()
    show(HEADER, "w")
    for at, (case, sizes) in enumerate(plan):
        plain = TABLE if case.is_table else PLAIN
        plains = [result_of(plain, size) for size in sizes.values()]
        show(table_line(case, [result_of(case, rows) for rows in sizes], plains, args.memory_mb))
        needed = {later.data for later, _ in plan[at + 1 :]}
        for data in {case.data, plain.data} - needed if args.delete else []:
            for rows in {*sizes, *args.rows}:
                shutil.rmtree(args.data / f"{data}-{rows}", ignore_errors=True)
    minutes, asked = (time.perf_counter() - start) / 60, ", ".join(f"{size:,}" for size in sorted(args.rows))
    show(LEGEND.format(sizes=asked, memory_mb=args.memory_mb, minutes=minutes))
    return int(any(result.faults for result in done.values()))


if __name__ == "__main__":
    sys.exit(main())
