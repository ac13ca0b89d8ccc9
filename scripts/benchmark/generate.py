#!/usr/bin/env python3
"""Write one benchmark workload: two CSV files, job.yaml, and truth.json with the planted counts.

    generate.py {ledger,erp,table} ROWS FOLDER [--seed N]

ledger  narrow, unquoted transactions with short references
erp     wide, quoted transactions: UUID references, `;`, decimal commas, CRLF, line breaks in cells
table   a keyed table comparison over nine columns with per-column rules

The right file is always shuffled, so nothing can be gained from row order.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import polars as pl

Shares = tuple[float, float, float, float]
Truth = dict[str, int]

USUAL_SHARES = (0.85, 0.05, 0.05, 0.05)
FIRST_DAY = 20_089  # 2025-01-01
WORDS = "Alder Birch Cedar Delta Ember Fjord Grove Haven Indigo Juniper Kestrel Lumen Müller Nord Onyx Pérez".split()
FORMS = ["Ltd", "GmbH", "Inc", "SA", "Foods", "Cargo", "Labs", "Retail"]
COMPANIES = pl.Series([f"{a} {b} {c}" for a in WORDS for b in WORDS for c in FORMS])

PAIR = """\
pairs:
  main: {left: left, right: right, date_window: 1d, amount_tolerance_minor: 0}
"""
JOBS = {
    "ledger": """\
version: 1
sources:
  left:
    file_pattern: left.csv
    parser: {type: csv, date_col: date, date_layout: "2006-01-02", amount_col: amount, multiplier: 100,
             currency_col: currency, ref_col: ref_id, name_col: description, skip_raw: true}
  right:
    file_pattern: right.csv
    parser: {type: csv, date_col: booked, date_layout: "2006-01-02", amount_col: value, multiplier: 100,
             currency_col: ccy, ref_col: txn_ref, name_col: merchant, skip_raw: true}
"""
    + PAIR,
    "erp": """\
version: 1
sources:
  left:
    file_pattern: left.csv
    parser: {type: csv, date_col: Posted, date_layout: "2006-01-02 15:04:05", amount_col: Amount, thousands: ",",
             multiplier: 100, currency_col: Currency, ref_col: Reference, name_col: Customer, skip_raw: true}
  right:
    file_pattern: right.csv
    parser: {type: csv, date_col: Buchungstag, date_layout: "02.01.2006", amount_col: Betrag, decimal: ",",
             thousands: ".", multiplier: 100, currency_col: Waehrung, ref_col: Referenz, name_col: Name, skip_raw: true}
"""
    + PAIR,
    "table": """\
type: tabular
source: left.csv
target: right.csv
keys: [account_id]
tolerance: {balance: 0.015}
string_rules:
  status: [case_insensitive]
  holder: [trim]
""",
}


def day(column: str, layout: str) -> pl.Expr:
    return pl.col(column).cast(pl.Date).dt.strftime(layout)


def money(column: str, decimal: str = ".", thousands: str = "") -> pl.Expr:
    """Format cents below one million units."""
    cents = pl.col(column).abs()
    units = cents // 100
    grouped = (units // 1000).cast(pl.String) + thousands + (units % 1000).cast(pl.String).str.zfill(3)
    whole = pl.when(units >= 1000).then(grouped).otherwise(units.cast(pl.String))
    sign = pl.when(pl.col(column) < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    return sign + whole + decimal + (cents % 100).cast(pl.String).str.zfill(2)


def digits(column: str, width: int) -> pl.Expr:
    return pl.col(column).cast(pl.String).str.zfill(width)


def uuid(column: str) -> pl.Expr:
    high, low = (pl.col(column).hash(salt).cast(pl.String).str.zfill(20) for salt in (1, 2))
    parts = [high.str.slice(12, 8), low.str.slice(8, 4), low.str.slice(12, 4), low.str.slice(16, 4), digits(column, 12)]
    return pl.concat_str(parts, separator="-")


def planted_rows(rows: int, seed: int, shares: Shares = USUAL_SHARES) -> tuple[pl.DataFrame, pl.DataFrame, list[int]]:
    """Both sides, and how many rows have each fate: 0 equal, 1 amount differs, 2 date differs, 3 key differs."""
    rng = np.random.default_rng(seed)
    fate = rng.choice(4, rows, p=shares)
    key = np.arange(rows) * 2 + int(rng.integers(10**8))
    cents = np.minimum(rng.lognormal(9, 2, rows), 9e7).astype(np.int64) + 100
    cents *= rng.choice([1, -1], rows, p=[0.8, 0.2])
    days = FIRST_DAY + np.arange(rows) * 365 // rows
    name = COMPANIES.gather(rng.integers(len(COMPANIES), size=rows))
    left = pl.DataFrame({"key": key, "cents": cents, "day": days, "name": name})
    right = pl.DataFrame(
        {
            "key": key + (fate == 3),
            "cents": cents + (fate == 1) * rng.integers(2, 50, rows),
            "day": days + (fate == 2) * rng.integers(2, 6, rows),
            "name": name,
        }
    )[rng.permutation(rows)]
    return left, right, np.bincount(fate, minlength=4).tolist()


def pair_truth(fates: list[int]) -> Truth:
    equal, amount, timing, lone = fates
    return dict(
        matched=equal, amount_diff_count=amount, timing_diff_count=timing, unmatched_left=lone, unmatched_right=lone
    )


def table_truth(fates: list[int]) -> Truth:
    _, amount, timing, lone = fates
    return dict(rows_with_mismatches=amount + timing, missing_in_target=lone, missing_in_source=lone)


def write_ledger(left: pl.DataFrame, right: pl.DataFrame, folder: Path) -> None:
    reference, usd = "TX" + digits("key", 10), pl.lit("USD")
    left.select(
        date=day("day", "%F"),
        ref_id=reference,
        amount=money("cents"),
        currency=usd,
        description="Invoice " + pl.col("name"),
    ).write_csv(folder / "left.csv")
    right.select(txn_ref=reference, booked=day("day", "%F"), merchant="name", value=money("cents"), ccy=usd).write_csv(
        folder / "right.csv"
    )


def write_erp(left: pl.DataFrame, right: pl.DataFrame, folder: Path) -> None:
    key, eur = pl.col("key"), pl.lit("EUR")
    memo = pl.concat_str(
        pl.lit("Order "),
        digits("key", 10),
        pl.lit(", terms net 30; "),
        pl.when(key % 50 == 0).then(pl.lit('see "terms",\nline two; ')).otherwise(pl.lit("")),
        pl.col("name"),
    )
    left.select(
        Document="51" + digits("key", 10),
        Company=pl.lit("DE01"),
        Posted=day("day", "%F") + " 12:" + (key % 50 + 10).cast(pl.String) + ":00",
        Account=(key % 900 + 400_000).cast(pl.String),
        CostCenter="CC-" + (key % 97).cast(pl.String),
        Customer="name",
        Memo=memo,
        Amount=money("cents", ".", ","),
        Currency=eur,
        Reference=uuid("key"),
        User=pl.lit("batch"),
    ).write_csv(folder / "left.csv", line_terminator="\r\n")
    right.select(
        Konto=pl.lit("DE02120300000000202051"),
        Buchungstag=day("day", "%d.%m.%Y"),
        Valuta=day("day", "%d.%m.%Y"),
        Name="name",
        Verwendungszweck=memo,
        Referenz=uuid("key"),
        Betrag=money("cents", ",", "."),
        Waehrung=eur,
    ).write_csv(folder / "right.csv", separator=";", quote_style="always", line_terminator="\r\n")


def write_table(left: pl.DataFrame, right: pl.DataFrame, folder: Path) -> None:
    key = pl.col("key")
    status = (key % 3).replace_strict({0: "Active", 1: "Closed", 2: "Pending Review"})
    columns = dict(
        account_id="A" + digits("key", 11),
        holder=pl.col("name"),
        status=status,
        balance=money("cents"),
        opened=day("day", "%F"),
        email="user" + digits("key", 9) + "@example.com",
        branch=(key % 811).cast(pl.String),
        iban="DE89" + digits("key", 18),
        segment="S" + (key % 7).cast(pl.String),
    )
    noise = dict(status=status.str.to_uppercase(), holder=pl.col("name") + "  ")
    left.select(**columns | noise).write_csv(folder / "left.csv")
    right.select(**columns).write_csv(folder / "right.csv")


def main() -> None:
    writers = {"ledger": write_ledger, "erp": write_erp, "table": write_table}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workload", choices=writers)
    parser.add_argument("rows", type=int)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    left, right, fates = planted_rows(args.rows, args.seed)
    writers[args.workload](left, right, args.folder)
    truth = table_truth(fates) if args.workload == "table" else pair_truth(fates)
    (args.folder / "job.yaml").write_text(JOBS[args.workload])
    (args.folder / "truth.json").write_text(json.dumps(truth) + "\n")


if __name__ == "__main__":
    main()
