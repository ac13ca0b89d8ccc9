#!/usr/bin/env python3
"""Time tieout beside DuckDB and Polars on one workload, in turn, and check every run's counts.

    compare.py BINARY {ledger,erp,table} [--rows N] [--mode all] [--memory-mb N] [--faster X] [--smaller X]

Needs GNU time and `pip install -r requirements.txt`. Every tool is timed as a whole process, on a warm
cache, writing a file that nobody syncs. Medians are reported. Exits 1 if a count or a stated bound is missed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from runs import PEERS, csv_counts, measure

HERE = Path(__file__).resolve().parent
SAMPLE_COUNTERS = {"value_mismatches": "rows_with_mismatches"}


def written_counts(output: Path) -> Counter[str]:
    """Count the rows that a tool really wrote, not the summary that it claims."""
    with output.open("rb") as file:
        if file.read(1) != b"{":
            return csv_counts(output)
        file.seek(0)
        samples = json.load(file)["samples"]
    return Counter({SAMPLE_COUNTERS.get(kind, kind): len(rows) for kind, rows in samples.items()})


def commands(args: argparse.Namespace, folder: Path, output: Path) -> dict[str, list[str]]:
    job = str(folder / "job.yaml")
    binary = str(args.binary.resolve())
    ours = (
        [binary, "run", job, "--out", "-"]
        if args.workload == "table"
        else [binary, "reconcile", "-c", job, "--pair", "main", "--format", "csv", "--result-mode", args.mode]
    )
    tools = {"tieout": ours + (["--max-memory-mb", str(args.memory_mb)] if args.memory_mb else [])}
    for peer in [] if args.alone else ["duckdb"] if args.memory_mb else ["duckdb", "polars"]:
        tools[peer] = [*PEERS, peer, args.workload, str(folder), args.mode, str(output)]
        tools[peer] += ["--memory-mb", str(args.memory_mb)] if args.memory_mb else []
    return tools


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("workload", choices=["ledger", "erp", "table"])
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mode", choices=["exceptions_only", "all"], default="exceptions_only")
    parser.add_argument("--memory-mb", type=int, help="budget for tieout and DuckDB; tieout's RSS must stay within it")
    parser.add_argument("--alone", action="store_true", help="no peers, for budgets in which DuckDB fails")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--faster", type=float, default=0, help="least speed-up over the faster peer")
    parser.add_argument("--smaller", type=float, default=0, help="least ratio of the leaner peer's RSS to tieout's")
    parser.add_argument(
        "--data", type=Path, default=Path(tempfile.gettempdir(), "tieout-bench"), help="kept between calls"
    )
    args = parser.parse_args()
    if args.workload == "table" and args.mode == "all":
        parser.error("a table report lists differences only")

    folder = args.data.resolve() / f"{args.workload}-{args.rows}-{args.seed}"
    if not (folder / "truth.json").exists():
        subprocess.run(
            [sys.executable, HERE / "generate.py", args.workload, str(args.rows), folder, "--seed", str(args.seed)],
            check=True,
        )
    truth = json.loads((folder / "truth.json").read_text())
    if args.mode != "all":
        truth.pop("matched", None)
    subprocess.run(["cat", folder / "left.csv", folder / "right.csv"], stdout=subprocess.DEVNULL, check=True)

    output = folder / "output"
    tools = commands(args, folder, output)
    samples: dict[str, list[tuple[float, float]]] = {tool: [] for tool in tools}
    for _ in range(args.runs):
        for tool, command in tools.items():
            output.unlink(missing_ok=True)
            usage = measure(command, folder, output if tool == "tieout" else Path("/dev/null"))
            samples[tool].append((usage.seconds, usage.rss_mib))
            counts = written_counts(output)
            output.unlink()
            if any(counts[kind] != rows for kind, rows in truth.items()):
                sys.exit(f"{tool} wrote {dict(counts)}, expected {truth}")

    medians = {tool: tuple(map(statistics.median, zip(*runs, strict=True))) for tool, runs in samples.items()}
    for tool, (seconds, rss) in medians.items():
        print(f"{tool:8}{seconds:8.2f} s{rss:8.0f} MiB")
    seconds, rss = medians.pop("tieout")
    peak = max(run[1] for run in samples["tieout"])
    over_budget = peak > (args.memory_mb or peak)
    if args.alone:
        print(f"{args.workload} {args.rows} {args.mode}: {seconds:.2f} s, peak {peak:.0f} MiB")
        return int(over_budget)
    faster, smaller = min(m[0] for m in medians.values()) / seconds, min(m[1] for m in medians.values()) / rss
    print(
        f"{args.workload} {args.rows} {args.mode}: {faster:.1f}x the speed of the faster peer, "
        f"1/{smaller:.1f} of the leaner one's memory, peak {peak:.0f} MiB"
    )
    return int(faster < args.faster or smaller < args.smaller or over_budget)


if __name__ == "__main__":
    sys.exit(main())
