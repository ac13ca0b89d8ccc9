"""The data of the matrix. Each writer fills a folder and returns the lines that a result must have, by kind.

The answers are planted, never computed by a reconciler. Transactions have the columns of generate.py's ledger.
"""

import subprocess
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from generate import (
    FIRST_DAY,
    USUAL_SHARES,
    Shares,
    Truth,
    day,
    digits,
    money,
    pair_truth,
    planted_rows,
    table_truth,
    write_erp,
    write_table,
)
from workbook import write_workbook

Writer = Callable[[int, Path], Truth]
Save = Callable[[pl.DataFrame, Path], object]
Frames = tuple[pl.DataFrame, pl.DataFrame]

SEED = 1
SIDES = ("left", "right")
COLUMNS = {
    "left": dict(day="date", key="ref_id", amount="amount", currency="currency", name="description"),
    "right": dict(key="txn_ref", day="booked", name="merchant", amount="value", currency="ccy"),
}
MATCHED_OR_LONE = (0.9, 0, 0, 0.1)
FILLERS = [f"field_{number}" for number in range(195)]
KEY, CENTS, NAME = pl.col("key"), pl.col("cents"), pl.col("name")
REFERENCE = "TX" + digits("key", 10)
# Keys are two apart, and this does not depend on whether a key was changed.
NUMBER = KEY // 2


def pick(by: pl.Expr, *choices: str) -> pl.Expr:
    return pl.lit(pl.Series(choices)).gather(by % len(choices))


def save_csv(rows: pl.DataFrame, stem: Path) -> None:
    rows.write_csv(stem.with_suffix(".csv"))


def write_sides(frames: Frames, folder: Path, save: Save = save_csv, **cells: pl.Expr) -> None:
    """`cells` replace the usual columns of the same role, or come after them."""
    usual = dict(day=day("day", "%F"), key=REFERENCE, amount=money("cents"), currency=pl.lit("USD"), name=NAME)

    def write(side: str, rows: pl.DataFrame) -> None:
        names = COLUMNS[side] | {role: role for role in cells if role not in usual}
        save(rows.select((usual | cells)[role].alias(name) for role, name in names.items()), folder / side)

    # Side by side, since compressing takes one core.
    with ThreadPoolExecutor() as threads:
        list(threads.map(write, SIDES, frames))


def ledger(
    shares: Shares = USUAL_SHARES,
    save: Save = save_csv,
    change: Callable[[pl.DataFrame, pl.DataFrame], Frames] = lambda left, right: (left, right),
    **cells: pl.Expr,
) -> Writer:
    """`change` must leave the counts as they are."""

    def write(rows: int, folder: Path) -> Truth:
        left, right, fates = planted_rows(rows, SEED, shares)
        write_sides(change(left, right), folder, save, **cells)
        return pair_truth(fates)

    return write


def piped_through(extension: str, *command: str) -> Save:
    def save(rows: pl.DataFrame, stem: Path) -> None:
        with stem.with_suffix(extension).open("wb") as file:
            subprocess.run(command, input=rows.write_csv().encode(), stdout=file, check=True)

    return save


def encoded(encoding: str) -> Save:
    return lambda rows, stem: stem.with_suffix(".csv").write_text(rows.write_csv(), encoding)


def save_zip(rows: pl.DataFrame, stem: Path) -> None:
    with zipfile.ZipFile(stem.with_suffix(".csv.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{stem.name}.csv", rows.write_csv())


def save_parts(rows: pl.DataFrame, stem: Path) -> None:
    for number, part in enumerate(rows.iter_slices(-(-len(rows) // 500))):
        part.write_csv(f"{stem}-{number:03}.csv")


def with_others(rows: pl.DataFrame, share: int, *changes: pl.Expr) -> pl.DataFrame:
    """Adds a copy of one row in `share` for each of `changes`, under a key that no other row has."""
    others = rows.gather_every(share).with_columns(KEY + 10**9)
    return pl.concat([rows, *(others.with_columns(change) for change in changes)])


def batches(rows: int, folder: Path) -> Truth:
    """Each left row is three right rows, and two rows of halves.csv."""
    left, right, fates = planted_rows(rows // 3, SEED)

    def split(whole: pl.DataFrame, parts: int) -> pl.DataFrame:
        pieces = [whole.with_columns((CENTS + part) // parts) for part in range(parts)]
        return pl.concat(pieces).sample(fraction=1, shuffle=True, seed=SEED)

    write_sides((split(left, 2), right.head(0)), folder)
    (folder / "left.csv").rename(folder / "halves.csv")
    write_sides((left, split(right, 3)), folder)
    return pair_truth(fates)


def repeated(rows: int, folder: Path) -> Truth:
    """Five neighbouring rows share a reference."""
    left, right, fates = planted_rows(rows, SEED, MATCHED_OR_LONE)
    left, right = (side.with_columns(key=KEY // 10 * 2 + KEY % 2) for side in (left, right))
    write_sides((left, right), folder)
    return pair_truth(fates) | {"duplicate": sum(int(side["key"].is_duplicated().sum()) for side in (left, right))}


def tiny_right(rows: int, folder: Path) -> Truth:
    left, right, _ = planted_rows(rows, SEED, (1, 0, 0, 0))
    write_sides((left, right.head(100)), folder)
    return {"matched": 100, "unmatched_left": rows - 100}


def words(initials: str) -> list[str]:
    """No two of them sound alike to Soundex."""
    return [f"{first}a{a}e{b}o{c}" for first in initials for a in "bkdlmr" for b in "bkdlmr" for c in "bkdlmr"]


def payers(rows: int, folder: Path, cents: pl.Expr = CENTS) -> Truth:
    """No references. No two rows within a week share two words of a name, and half of the bank's are garbled."""
    left, right, fates = planted_rows(rows, SEED, MATCHED_OR_LONE)
    left, right = left.with_columns(cents=cents), right.with_columns(cents=cents)
    given, family = words("BCDFGHJKLM"), words("NPRSTVWZ")
    customer = NUMBER * 7919 % (len(given) * len(family))
    first, last = pick(customer, *given), pick(customer // len(given), *family)
    # A row whose key was changed has a stranger's name.
    is_lone = KEY % 2 != left["key"][0] % 2
    first, last = (pl.when(is_lone).then("Y" + word).otherwise(word) for word in (first, last))
    form = pick(NUMBER, "Ltd", "GmbH", "Inc")
    name, noise = first + " " + last + " " + form, KEY.hash(1) % 6
    garbled = pl.coalesce(
        pl.when(noise == 0).then(last + ", " + first + " " + form),
        pl.when(noise == 1).then("SEPA " + name),
        pl.when(noise == 2).then(first + " " + last),
        name,
    )
    right = right.with_columns(name=garbled.str.to_uppercase(), day=pl.col("day") + KEY.hash(2).mod(2).cast(pl.Int64))
    write_sides((left.with_columns(name=name), right), folder, key=pl.lit(None, pl.String))
    return pair_truth(fates)


def bare(rows: int, folder: Path) -> Truth:
    """No references, and an amount comes back only after 18 days. Amounts are at least three cents apart."""
    left, right, fates = planted_rows(rows, SEED, MATCHED_OR_LONE)
    number, period = KEY - left["key"][0], rows // 20
    cents = 100 + number // 2 * 7919 % period * 6 + number % 2 * 3
    write_sides((left.with_columns(cents=cents), right.with_columns(cents=cents)), folder, key=pl.lit(None, pl.String))
    return pair_truth(fates)


def rivals(rows: int, folder: Path) -> Truth:
    """No references, and at least three payers for each amount and day, so that no row can be paired."""
    number = np.arange(rows)
    trio = np.minimum(number // 3, rows // 3 - 1)
    cents = 100 + trio * 7919 % (rows // 60) * 2
    left = pl.DataFrame({"key": number, "cents": cents, "day": FIRST_DAY + trio * 3 * 365 // rows})
    frames = left, left.sample(fraction=1, shuffle=True, seed=SEED)
    write_sides(frames, folder, key=pl.lit(None, pl.String), name="Payer " + digits("key", 7))
    return {"unmatched_left": rows, "unmatched_right": rows}


def subsets(rows_a_day: int) -> Writer:
    """Each left row is the sum of three right rows. 18 neighbours have a bit each, so no other sum fits."""

    def write(rows: int, folder: Path) -> Truth:
        number = np.arange(rows // 6 * 6)
        cents = np.random.default_rng(SEED).integers(50, 100, len(number)) << 18 | 1 << number % 18
        right = pl.DataFrame({"key": number // 3, "cents": cents, "day": FIRST_DAY + number // rows_a_day})
        left = right.group_by("key", maintain_order=True).agg(CENTS.sum(), pl.col("day").first())
        write_sides((left, right), folder, key=pl.lit(None, pl.String), name=pl.lit("Deposit"))
        if rows_a_day <= 6:
            return {"subset_sum_match": len(left) + len(right)}
        return {"subset_sum_skipped": len(left), "unmatched_left": len(left), "unmatched_right": len(right)}

    return write


def no_subsets(rows: int, folder: Path) -> Truth:
    """Each left row searches 24 right ones in vain: their amounts are odd, and those are even."""
    rng, number = np.random.default_rng(SEED), np.arange(rows)
    right = pl.DataFrame({"cents": rng.integers(50, 25_000, rows) * 2, "day": FIRST_DAY + number // 8})
    left = right.gather_every(8).with_columns(CENTS + 50_001)
    write_sides((left, right), folder, key=pl.lit(None, pl.String), name=pl.lit("Deposit"))
    return {"subset_sum_skipped": 0, "unmatched_left": len(left), "unmatched_right": rows}


def fees(rows: int, folder: Path) -> Truth:
    """The fee is 0.30 and 2.9%, but for one row in a hundred."""
    left, right, fates = planted_rows(rows, SEED)
    is_wrong = NUMBER % 100 == 0
    fee = 30 + CENTS.sign() * ((CENTS.abs() * 29 + 500) // 1000) + is_wrong * 7
    left, right = (side.with_columns(fee=fee, net=CENTS - fee) for side in (left, right))
    write_sides((left, right), folder, fee=money("fee"), net=money("net"))
    return pair_truth(fates) | {"financial_effect_diff": len(left.filter(is_wrong))}


def generated(
    write: Callable[[pl.DataFrame, pl.DataFrame, Path], None],
    truth: Callable[[list[int]], Truth],
    shares: Shares = USUAL_SHARES,
) -> Writer:
    def write_all(rows: int, folder: Path) -> Truth:
        left, right, fates = planted_rows(rows, SEED, shares)
        write(left, right, folder)
        return truth(fates)

    return write_all


def table(*columns: dict[str, pl.Expr]) -> Writer:
    """The columns of the source and of the target, beside an id, a balance and a date."""

    def write(left: pl.DataFrame, right: pl.DataFrame, folder: Path) -> None:
        usual = dict(account_id=digits("key", 11), balance=money("cents"), opened=day("day", "%F"))
        for side, rows, own in zip(SIDES, (left, right), columns, strict=True):
            save_csv(rows.select(**usual | own), folder / side)

    return generated(write, table_truth)


def customers() -> Writer:
    surname = pick(NUMBER // 7, *words("BHM"))
    line, born = (NUMBER % 9000 + 1000).cast(pl.String), (NUMBER % 15_000).cast(pl.Date)
    street = (NUMBER % 997 + 1).cast(pl.String) + " " + pick(NUMBER // 3, "Oak", "Elm", "Maple", "Lincoln", "Park")
    source = dict(
        company=NAME,
        tax_id="DE-" + digits("key", 9),
        person=pick(NUMBER, "LIZ", "BOB", "MARIA", "JIM", "OLGA") + " " + surname.str.to_uppercase(),
        email=surname + "." + line + "+shop@Gmail.com",
        phone="(202) 555-" + line,
        born=born.dt.strftime("%B %-d, %Y"),
        address=street + pick(NUMBER, " St", " Ave", " Rd Apt 4") + ", Reno, NV 8" + line,
    )
    target = source | dict(
        company=NAME.str.replace_many(["ü", "é"], ["u", "e"]).str.to_uppercase(),
        tax_id=digits("key", 9),
        person=pick(NUMBER, "Elizabeth", "Robert", "Maria", "James", "Olga") + " " + surname,
        email=surname.str.to_lowercase() + line + "@gmail.com",
        phone="+1202555" + line,
        born=born.dt.strftime("%F"),
        address=street + pick(NUMBER, " Street", " Avenue", " Road Apartment 4") + ", Reno, NV 8" + line,
    )
    return table(source, target)


def misheard() -> Writer:
    """Every name has other vowels in the target."""
    name = pick(NUMBER, *words("BDJM")) + " " + pick(NUMBER // 7, *words("HKLRSTW"))
    return table(dict(holder=name), dict(holder=name.str.replace_all("e", "i")))


def migration() -> Writer:
    branch = pick(NUMBER, "Lisbon", "Porto", "Faro", "Braga")
    source = dict(
        account_id="ACC-" + digits("key", 11),
        balance=CENTS,
        opened=day("day", "%d/%m/%Y"),
        holder=NAME,
        status=pick(NUMBER, "A", "C", "F"),
        branch=branch,
    )
    status = pick(NUMBER, "active", "closed", "frozen")
    return table(source, dict(holder=NAME.str.to_uppercase(), status=status, branch=branch + " Branch"))


SIZE = money("cents").str.strip_prefix("-")
DOLLARS = "$" + money("cents", ".", ",").str.strip_prefix("-")
CLOCK = "T" + (KEY % 8 + 12).cast(pl.String) + ":" + (KEY % 49 + 10).cast(pl.String) + ":07"
FILLING = {
    name: pick(NUMBER // (at + 1), "N", "0.00", "open", "2025-01-31", "48213") for at, name in enumerate(FILLERS)
}
TEST_NAME, IS_TEST = ("TEST " + NAME).alias("name"), NAME.str.starts_with("TEST")

WRITERS: dict[str, Writer] = {
    "ledger": ledger(),
    "erp": generated(write_erp, pair_truth),
    "gzip": ledger(save=piped_through(".csv.gz", "gzip")),
    "zstd": ledger(save=piped_through(".csv.zst", "zstd")),
    "zip": ledger(save=save_zip),
    "windows-1252": ledger(save=encoded("cp1252")),
    "utf-16": ledger(save=encoded("utf-16")),
    "ndjson": ledger(save=lambda rows, stem: rows.write_ndjson(stem.with_suffix(".ndjson")), amount=CENTS / 100),
    "json": ledger(save=lambda rows, stem: rows.write_json(stem.with_suffix(".json")), amount=CENTS / 100),
    "xlsx": ledger(save=write_workbook, day=pl.col("day").cast(pl.Date), amount=CENTS / 100),
    "parts": ledger(save=save_parts),
    "half-exceptions": ledger((0.5, 0.2, 0.15, 0.15)),
    "near": ledger((0.9, 0, 0.05, 0.05), change=lambda left, right: (left, right.with_columns(CENTS + KEY % 5 + 1))),
    "zones": ledger(day=day("day", "%F") + CLOCK + pick(NUMBER, "Z", "+01:00", "+02:00", "-03:00")),
    "non-ascii": ledger(
        key="СЧЁТ-" + digits("key", 10),
        name=pick(NUMBER, "ООО «Северный ветер»", "株式会社さくら商事", "Αφοί Παπαδόπουλοι", "شركة النور للتجارة"),
    ),
    "wide": ledger(USUAL_SHARES, save_csv, lambda left, right: (left, right), **FILLING),
    "month-names": ledger(day=day("day", "%b %-d, %Y")),
    "unpadded": ledger(day=day("day", "%-m/%-d/%Y")),
    "brackets": ledger(amount=pl.when(CENTS < 0).then("(" + DOLLARS + ")").otherwise(DOLLARS)),
    "debits": ledger(amount=pl.when(CENTS >= 0).then(SIZE), debit=pl.when(CENTS < 0).then(SIZE)),
    "signs": ledger(amount=SIZE, sign=pl.when(CENTS < 0).then(pl.lit("S")).otherwise(pl.lit("H"))),
    "details": ledger(key="Payment of invoice " + REFERENCE + " with thanks"),
    "dirty": ledger(
        change=lambda left, right: (with_others(left, 50, TEST_NAME), with_others(right, 50, TEST_NAME)),
        amount=pl.when(IS_TEST).then(pl.lit("#N/A")).otherwise(money("cents")),
    ),
    "reversed": ledger(change=lambda left, right: (with_others(left, 20, CENTS, -CENTS), right)),
    "batches": batches,
    "repeated": repeated,
    "tiny-right": tiny_right,
    "payers": payers,
    "list-prices": partial(payers, cents=pl.when(NUMBER % 10 < 3).then(NUMBER // 10 % 10 * 500 + 499).otherwise(CENTS)),
    "bare": bare,
    "rivals": rivals,
    "thin-subsets": subsets(6),
    "dense-subsets": subsets(10_000),
    "no-subsets": no_subsets,
    "fees": fees,
    "table": generated(write_table, table_truth),
    "table-same-ids": generated(write_table, table_truth, (0.9, 0.05, 0.05, 0)),
    "table-wide": table(FILLING, FILLING),
    "customers": customers(),
    "migration": migration(),
    "misheard": misheard(),
}
