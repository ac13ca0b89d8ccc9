#!/usr/bin/env python3
"""Measures the precision and recall of each pass, on generated books whose answers are known.

    python3 scripts/measure_passes.py target/release/tieout [--entries 20000] [--seed 1]

Each pass runs alone on books of the kind that it is for. An answer counts as right only if it names exactly the rows
of one planted answer. docs/passes.md describes the noise and gives the figures.
"""

import argparse
import csv
import json
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path

FIRST_DAY = date(2025, 1, 1)
DAYS = 365
# The share of entries that reach only one of the books, and so have no answer.
STRAY_SHARE = 0.1
LIST_PRICE_SHARE = 0.3
LIST_PRICES = [499, 999, 1499, 1999, 2500, 2999, 4900, 5000, 9900, 10000]
LAG_DAYS_WEIGHTS = {0: 50, 1: 25, 2: 12, 3: 10, 5: 3}
GIVEN_NAMES = (
    "Anna Ben Carla David Elena Frank Grace Hugo Irene Jonas Karin Luis Maria Nils Olga Peter Rosa Sam".split()
)
SYLLABLES = "al ber cor dan el fen gar hol is kel lan mor nor ost pel ran sel tor val win".split()
TRADES = "Trading Logistics Consulting Foods Engineering Media Dental Motors".split()
LEGAL_FORMS = ["Ltd", "GmbH", "Inc", "LLC"]
ANSWER_TYPES = {"match", "grouped_match", "many_to_many_match", "subset_sum_match", "offset"}
CONFIG = """\
version: 1
sources:
  left:
    file_pattern: left.csv
    parser: &parser
      {{date_col: date, date_layout: '2006-01-02', amount_col: amount, ref_col: ref, name_col: name, skip_raw: true}}
  right: {{file_pattern: right.csv, parser: *parser}}
pairs:
  main: {{left: left, right: right, date_window: 3d, passes: [{passes}]}}
"""

Answer = frozenset[str]


@dataclass(frozen=True)
class Row:
    day: int
    amount_minor: int
    reference: str
    name: str


@dataclass
class Entry:
    """Rows that belong together."""

    lefts: list[Row] = field(default_factory=list)
    rights: list[Row] = field(default_factory=list)


class World:
    """Customers, prices, and what a bank does to a payment."""

    def __init__(self, seed: int, customers: int) -> None:
        self.random = random.Random(seed)
        self.customers = [self.new_name() for _ in range(customers)]
        self.invoices = 0

    def new_name(self) -> str:
        choose = self.random.choice
        surname = "".join(choose(SYLLABLES) for _ in range(choose([2, 3]))).title()
        if self.random.random() < 0.5:
            return f"{choose(GIVEN_NAMES)} {surname}"
        return f"{surname} {choose(TRADES)} {choose(LEGAL_FORMS)}"

    def invoice(self) -> Row:
        self.invoices += 1
        is_listed = self.random.random() < LIST_PRICE_SHARE
        amount = self.random.choice(LIST_PRICES) if is_listed else 100 + int(self.random.lognormvariate(9, 1.2))
        # Squaring makes a few customers much busier than the rest.
        customer = self.customers[int(self.random.random() ** 2 * len(self.customers))]
        return Row(self.random.randrange(DAYS), amount, f"INV{self.invoices:07}", customer)

    def batch(self) -> list[Row]:
        first = self.invoice()
        count = self.random.randint(2, 5)
        return [replace(self.invoice(), day=first.day, reference=first.reference) for _ in range(count)]

    def payment(self, rows: list[Row], keeps_reference: float) -> Row:
        """The bank's line for `rows`. `keeps_reference` is the chance that it still carries theirs."""
        [lag] = self.random.choices(list(LAG_DAYS_WEIGHTS), list(LAG_DAYS_WEIGHTS.values()))
        reference = rows[0].reference if self.random.random() < keeps_reference else ""
        return Row(rows[0].day + lag, sum(row.amount_minor for row in rows), reference, self.garbled(rows[0].name))

    def garbled(self, name: str) -> str:
        words = name.upper().split()
        shortened = words[:-1] if len(words) == 3 else [words[0][0], words[1]]
        misspelled = [word[0] + word[1:].replace("E", "A", 1) for word in words]
        spellings = [words, words[::-1], ["SEPA", *words], shortened, [" ".join(words)[:18]], misspelled]
        return " ".join(self.random.choices(spellings, [50, 10, 10, 15, 10, 5])[0])


def with_reference(world: World) -> Entry:
    invoice = world.invoice()
    return Entry([world.payment([invoice], 0.95)], [invoice])


def without_reference(world: World) -> Entry:
    invoice = world.invoice()
    return Entry([world.payment([invoice], 0)], [invoice])


def paid_in_one(world: World) -> Entry:
    batch = world.batch()
    return Entry([world.payment(batch, 0.95)], batch)


def paid_out_in_one(world: World) -> Entry:
    entry = paid_in_one(world)
    return Entry(entry.rights, entry.lefts)


def paid_in_two(world: World) -> Entry:
    batch = world.batch()
    return Entry([world.payment(batch[:1], 0.95), world.payment(batch[1:], 0.95)], batch)


def paid_in_one_without_reference(world: World) -> Entry:
    batch = world.batch()
    return Entry([world.payment(batch, 0)], batch)


def reversed_payment(world: World) -> Entry:
    invoice = world.invoice()
    reversal = world.payment([invoice], 0.95)
    return Entry([invoice, replace(reversal, amount_minor=-reversal.amount_minor)])


NAMES = "{type: name_tokens_one_to_one}"
# What to call it, its passes, how its entries are made, and what share of `--entries` it gets.
TRIALS: list[tuple[str, str, Callable[[World], Entry], float]] = [
    ("`reference_one_to_one`", "{type: reference_one_to_one}", with_reference, 1),
    ("`name_tokens_one_to_one`", NAMES, without_reference, 1),
    ("the same with `phonetic: soundex`", "{type: name_tokens_one_to_one, phonetic: soundex}", without_reference, 1),
    ("`amount_date`", "{type: amount_date}", without_reference, 1),
    ("names, then `amount_date`", NAMES + ", {type: amount_date}", without_reference, 1),
    ("`one_to_many`", "{type: one_to_many}", paid_in_one, 1),
    ("`many_to_one`", "{type: many_to_one}", paid_out_in_one, 1),
    ("`many_to_many`", "{type: many_to_many}", paid_in_two, 1),
    ("`reversals`", "{type: reversals}", reversed_payment, 1),
    ("`subset_sum`, few open rows", "{type: subset_sum}", paid_in_one_without_reference, 0.005),
    ("`subset_sum`, more open rows", "{type: subset_sum}", paid_in_one_without_reference, 0.025),
    ("`subset_sum`, many open rows", "{type: subset_sum}", paid_in_one_without_reference, 0.25),
]


def write_books(folder: Path, world: World, new_entry: Callable[[World], Entry], count: int) -> set[Answer]:
    """Writes left.csv and right.csv in order of date, and returns the planted answers."""
    books: dict[str, list[tuple[Row, int | None]]] = {"left": [], "right": []}
    for number in range(count):
        entry, planted = new_entry(world), world.random.random() >= STRAY_SHARE
        if not planted:
            entry = world.random.choice([Entry(lefts=entry.lefts[:1]), Entry(rights=entry.rights)])
        books["left"] += [(row, number if planted else None) for row in entry.lefts]
        books["right"] += [(row, number if planted else None) for row in entry.rights]
    answers: dict[int | None, set[str]] = {}
    for source, rows in books.items():
        world.random.shuffle(rows)
        rows.sort(key=lambda numbered: numbered[0].day)
        with open(folder / f"{source}.csv", "w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["date", "amount", "ref", "name"])
            for position, (row, answer) in enumerate(rows, 1):
                units, cents = divmod(abs(row.amount_minor), 100)
                amount = f"{'-' if row.amount_minor < 0 else ''}{units}.{cents:02}"
                writer.writerow([FIRST_DAY + timedelta(row.day), amount, row.reference, row.name])
                answers.setdefault(answer, set()).add(f"{source}-{position}")
    return {frozenset(ids) for answer, ids in answers.items() if answer is not None}


def ids_in(value: object) -> Iterator[str]:
    if isinstance(value, dict) and "id" in value:
        yield value["id"]
    elif isinstance(value, (dict, list)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from ids_in(inner)


def reconcile(binary: Path, folder: Path, passes: str) -> set[Answer]:
    config = folder / "tieout.yaml"
    config.write_text(CONFIG.format(passes=passes))
    command = [str(binary), "reconcile", "-c", str(config), "--format", "ndjson"]
    events = map(json.loads, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines())
    return {frozenset(ids_in(event["data"])) for event in events if event["type"] in ANSWER_TYPES}


def percent(part: int, whole: int) -> str:
    return f"{part / whole:.2%}" if whole else "n/a"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--entries", type=int, default=20_000, help="payments or batches in a year")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print("| Pass | Planted | Found | Wrong | Precision | Recall |\n|---|--:|--:|--:|--:|--:|")
    for title, passes, new_entry, share in TRIALS:
        with tempfile.TemporaryDirectory() as folder:
            world = World(arguments.seed, customers=arguments.entries // 10 + 1)
            planted = write_books(Path(folder), world, new_entry, int(arguments.entries * share))
            found = reconcile(arguments.binary.resolve(), Path(folder), passes)
        right = len(found & planted)
        counts = f"{len(planted):,} | {len(found):,} | {len(found) - right:,}"
        print(f"| {title} | {counts} | {percent(right, len(found))} | {percent(right, len(planted))} |")


if __name__ == "__main__":
    main()
