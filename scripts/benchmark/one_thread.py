#!/usr/bin/env python3
"""List what a command does while only one of its threads runs, with each function's share of the wall time.

    one_thread.py COMMAND...

That time does not shrink with more cores. Needs Linux perf and at least two idle cores. The command's standard output
is dropped, and time in the kernel counts for the function that entered it.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

PERIOD_SECONDS = 0.0005
KERNEL_START = 1 << 63
LISTED_MAX = 12


class Sample(NamedTuple):
    seconds: float
    thread: str
    function: str


def record(command: list[str]) -> list[Sample]:
    with tempfile.TemporaryDirectory() as folder:
        data, period = str(Path(folder, "perf.data")), str(round(PERIOD_SECONDS * 1e9))
        sampler = ["perf", "record", "-q", "-g", "-e", "cpu-clock", "-c", period, "-o", data]
        status = subprocess.run([*sampler, "--", *command], stdout=subprocess.DEVNULL).returncode
        # A table job exits 1 when it finds differences.
        if status not in (0, 1):
            sys.exit(f"{command[0]} ended with status {status}")
        script = ["perf", "script", "-i", data, "--no-inline", "-F", "tid,time,ip,sym"]
        text = subprocess.run(script, stdout=subprocess.PIPE, text=True, check=True).stdout
    return sorted(parse(block) for block in text.split("\n\n") if block.strip())


def parse(block: str) -> Sample:
    head, *stack = block.strip().splitlines()
    thread, seconds = head.rstrip(": ").split()
    frames = (frame.split(maxsplit=1) for frame in stack)
    own = (name for address, name in frames if int(address, 16) < KERNEL_START)
    return Sample(float(seconds), thread, next(own, "(kernel: start and exit)"))


def is_alone(samples: list[Sample], at: int) -> bool:
    """A second busy thread would have left one of the neighbouring samples."""
    own = samples[at]
    near = (other for other in samples[max(at - 2, 0) : at + 3] if abs(other.seconds - own.seconds) < PERIOD_SECONDS)
    return all(other.thread == own.thread for other in near)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    samples = record(sys.argv[1:])
    if not samples:
        sys.exit("perf took no samples")
    wall_seconds = samples[-1].seconds - samples[0].seconds + PERIOD_SECONDS
    alone = Counter(sample.function for at, sample in enumerate(samples) if is_alone(samples, at))
    print(f"| On one thread | ms | Share of {wall_seconds:.2f} s |\n|---|--:|--:|")
    listed = [(f"`{function}`", count) for function, count in alone.most_common(LISTED_MAX)]
    for name, count in [*listed, ("All", alone.total())]:
        print(f"| {name} | {count * PERIOD_SECONDS * 1000:.0f} | {count * PERIOD_SECONDS / wall_seconds:.1%} |")


if __name__ == "__main__":
    main()
