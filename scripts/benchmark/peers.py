#!/usr/bin/env python3
"""Reconcile a generated workload the way a DuckDB or Polars user would.

    peers.py {duckdb,polars} {ledger,erp,table} FOLDER {exceptions_only,all} OUT.csv [--memory-mb N]

Each is one streaming full outer join, written as CSV. The peers get the easier job: they rely on
unique keys, look for no duplicates, and write rows in any order.
"""

import argparse
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

# Each peer is imported where it is used, so that neither is timed loading the other.
if TYPE_CHECKING:
    import polars as pl

TABLE_COLUMNS = ["holder", "status", "balance", "opened", "email", "branch", "iban", "segment"]


def duckdb_side(workload: str, path: Path) -> str:
    left = path.name == "left.csv"
    if workload == "table":
        return f"select * from read_csv('{path}', all_varchar=true)"
    if workload == "ledger":
        key, day, amount, currency, name = (
            ("ref_id", "date", "amount", "currency", "description")
            if left
            else ("txn_ref", "booked", "value", "ccy", "merchant")
        )
        return (
            f"select {key} as key, {day} as day, {amount} as amount, {currency} as currency, {name} as name "
            f"from read_csv('{path}', types={{'{amount}': 'decimal(18,2)', '{day}': 'date'}})"
        )
    if left:
        return (
            "select Reference as key, Posted::date as day, "
            "replace(Amount, ',', '')::decimal(18,2) as amount, "
            f"Currency as currency, Customer as name from read_csv('{path}', types={{'Amount': 'varchar'}})"
        )
    return (
        "select Referenz as key, Buchungstag as day, "
        "replace(replace(Betrag, '.', ''), ',', '.')::decimal(18,2) as amount, "
        f"Waehrung as currency, Name as name "
        f"from read_csv('{path}', delim=';', dateformat='%d.%m.%Y', types={{'Betrag': 'varchar'}})"
    )


def pair_query(left: str, right: str, tolerance: float = 0, on: str = "l.key = r.key") -> str:
    """Both sides have the columns `key`, `day` and `amount`."""
    differ = f"abs(l.amount - r.amount) > {tolerance}" if tolerance else "l.amount <> r.amount"
    return f"""select case when r.key is null then 'unmatched_left' when l.key is null then 'unmatched_right'
        when {differ} then 'amount_diff_count' when abs(l.day - r.day) > 1 then 'timing_diff_count'
        else 'matched' end as outcome, l.*, r.* from ({left}) l full join ({right}) r on {on}"""


def table_query(left: str, right: str, same: str, on: str = "l.account_id = r.account_id") -> str:
    return f"""select case when r.account_id is null then 'missing_in_target'
        when l.account_id is null then 'missing_in_source' when {same} then 'matched'
        else 'rows_with_mismatches' end as outcome, l.*, r.* from ({left}) l full join ({right}) r on {on}"""


def workload_query(workload: str, folder: Path) -> str:
    left, right = (duckdb_side(workload, folder / name) for name in ("left.csv", "right.csv"))
    if workload != "table":
        return pair_query(left, right)
    same = [f"trim(l.{c}) = trim(r.{c})" for c in TABLE_COLUMNS if c not in ("status", "balance")]
    same += ["lower(l.status) = lower(r.status)", "abs(l.balance::double - r.balance::double) <= 0.015"]
    return table_query(left, right, " and ".join(same))


def run_duckdb(args: argparse.Namespace) -> None:
    import duckdb

    keep = "true" if args.mode == "all" else "outcome <> 'matched'"
    db = duckdb.connect(config={"preserve_insertion_order": False, "temp_directory": f"{args.out}.spill"})
    db.execute("set enable_progress_bar = false")
    if args.memory_mb:
        db.execute(f"set memory_limit = '{args.memory_mb}MiB'")
    query = args.query or workload_query(args.workload, args.folder)
    db.execute(f"copy (select * from ({query}) where {keep}) to '{args.out}'")


def polars_side(workload: str, path: Path) -> "pl.LazyFrame":
    import polars as pl

    left, col = path.name.startswith("left"), pl.col
    if workload == "table":
        return pl.scan_csv(path, infer_schema=False).rename({"account_id": "key"})
    if workload == "ledger":
        key, day, amount, currency, name = (
            ("ref_id", "date", "amount", "currency", "description")
            if left
            else ("txn_ref", "booked", "value", "ccy", "merchant")
        )
        if path.suffix == ".xlsx":
            return pl.read_excel(path).lazy().select(key=key, day=day, amount=amount, currency=currency, name=name)
        if path.suffix == ".ndjson":
            rows = pl.scan_ndjson(path)
        elif path.suffix == ".zip":
            rows = pl.scan_csv(zipfile.ZipFile(path).read(path.stem), schema_overrides={amount: pl.Float64})
        else:
            rows = pl.scan_csv(path, schema_overrides={amount: pl.Float64})
        return rows.select(key=key, day=col(day).str.to_date("%Y-%m-%d"), amount=amount, currency=currency, name=name)
    if left:
        return pl.scan_csv(path, infer_schema=False).select(
            key="Reference",
            day=col("Posted").str.slice(0, 10).str.to_date("%Y-%m-%d"),
            amount=col("Amount").str.replace(",", "", literal=True).cast(pl.Float64),
            currency="Currency",
            name="Customer",
        )
    return pl.scan_csv(path, separator=";", infer_schema=False).select(
        key="Referenz",
        day=col("Buchungstag").str.to_date("%d.%m.%Y"),
        amount=col("Betrag").str.replace(".", "", literal=True).str.replace(",", ".", literal=True).cast(pl.Float64),
        currency="Waehrung",
        name="Name",
    )


def run_polars(args: argparse.Namespace) -> None:
    import polars as pl

    col, lit = pl.col, pl.lit
    if args.workload == "table":
        same = pl.all_horizontal(
            *(
                col(c).str.strip_chars() == col(f"{c}_right").str.strip_chars()
                for c in TABLE_COLUMNS
                if c not in ("status", "balance")
            ),
            col("status").str.to_lowercase() == col("status_right").str.to_lowercase(),
            (col("balance").cast(pl.Float64) - col("balance_right").cast(pl.Float64)).abs() <= 0.015,
        )
        outcome = (
            pl.when(col("key_right").is_null())
            .then(lit("missing_in_target"))
            .when(col("key").is_null())
            .then(lit("missing_in_source"))
            .when(same)
            .then(lit("matched"))
            .otherwise(lit("rows_with_mismatches"))
        )
    else:
        outcome = (
            pl.when(col("key_right").is_null())
            .then(lit("unmatched_left"))
            .when(col("key").is_null())
            .then(lit("unmatched_right"))
            .when(col("amount") != col("amount_right"))
            .then(lit("amount_diff_count"))
            .when((col("day").cast(pl.Int32) - col("day_right").cast(pl.Int32)).abs() > 1)
            .then(lit("timing_diff_count"))
            .otherwise(lit("matched"))
        )
    left, right = (polars_side(args.workload, args.folder / f"{side}.{args.extension}") for side in ("left", "right"))
    rows = left.join(right, on="key", how="full").select(outcome.alias("outcome"), pl.all())
    if args.mode != "all":
        rows = rows.filter(col("outcome") != "matched")
    rows.sink_csv(args.out, engine="streaming", maintain_order=False)


def main() -> None:
    runners = {"duckdb": run_duckdb, "polars": run_polars}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer", choices=runners)
    parser.add_argument("workload", choices=["ledger", "erp", "table"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("mode", choices=["exceptions_only", "all"])
    parser.add_argument("out", type=Path)
    parser.add_argument("--memory-mb", type=int, help="DuckDB's memory_limit; Polars has none")
    parser.add_argument("--query", help="SQL for DuckDB to run in place of the workload's own")
    parser.add_argument("--extension", default="csv", help="of the ledger's files, for Polars")
    args = parser.parse_args()
    runners[args.peer](args)


if __name__ == "__main__":
    main()
