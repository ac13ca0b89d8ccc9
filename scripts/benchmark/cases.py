"""The paths of the matrix: a job, its data, and how the peers do the same."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import queries as sql
import yaml
from datasets import COLUMNS, FILLERS, SIDES
from generate import JOBS, Truth
from peers import pair_query, workload_query

Settings = dict[str, Any]

SHEET_ROWS_MAX = 1_048_575
# About as many bytes as 5 million rows of the ledger.
WIDE_ROWS_MAX = 300_000
# For paths on which a peer takes many seconds, or whose result has gigabytes.
SLOW_ROWS_MAX = 1_000_000


@dataclass(frozen=True)
class Case:
    name: str
    data: str
    job: Settings
    query: str | None = None
    """For DuckDB."""
    polars: str | None = None
    """The extension of the ledger's files, if Polars is tried."""
    files: str = "[lr]*"
    form: str = "csv"
    rows_max: int | None = None
    is_piped: bool = False
    """Whether left.csv comes through standard input."""
    expect: Callable[[Truth], Truth] = dict
    """From the planted counts to this job's."""
    costs_like_plain: bool = False
    """Whether a byte should cost no more than in the plain job, even though there is a peer."""

    @property
    def is_table(self) -> bool:
        return "keys" in self.job

    @property
    def mode(self) -> str:
        return "exceptions_only" if self.is_table else str(self.job["pairs"]["main"]["result_mode"])


def pair(files: str = "{}.csv", parser: str = "", left: str = "", rules: str = "", main: str = "") -> Settings:
    """The ledger's job, with more YAML for both parsers, the left one, both sources and the pair."""

    def source(side: str) -> Settings:
        day, key, amount, currency, name = (COLUMNS[side][role] for role in COLUMNS["left"])
        usual = dict(date_col=day, ref_col=key, amount_col=amount, currency_col=currency, name_col=name)
        own = mapping(parser, side) | mapping(left if side == "left" else "", side)
        chosen = usual | {"date_layout": "2006-01-02", "skip_raw": True} | own
        cells = {key: value for key, value in chosen.items() if value is not None}
        return {"file_pattern": files.format(side), "parser": cells} | mapping(rules, side)

    usual = dict(left="left", right="right", date_window="1d", result_mode="exceptions_only")
    return {"version": 1, "sources": {side: source(side) for side in SIDES}, "pairs": {"main": usual | mapping(main)}}


def mapping(text: str, side: str = "left") -> Settings:
    """Reads the inside of a YAML flow mapping, in which `$role` is that column of `side`."""
    for role, column in COLUMNS[side].items():
        text = text.replace(f"${role}", column)
    return dict(yaml.safe_load(f"{{{text}}}"))


def with_files(job: Settings, **files: str) -> Settings:
    return job | {
        "sources": {side: job["sources"][side] | {"file_pattern": files.get(side, f"{side}.csv")} for side in SIDES}
    }


def table(name: str, data: str, settings: str, query: str | None, rows_max: int | None = None) -> Case:
    job = dict(type="tabular", source="left.csv", target="right.csv", keys=["account_id"]) | mapping(settings)
    return Case(name, data, job, query, rows_max=rows_max)


def compressed(name: str, extension: str) -> Case:
    query = None if name == "zip" else sql.by_reference(sql.CSV.replace("csv'", f"{extension}'"))
    return Case(f"input/{name}", name, pair(f"{{}}.{extension}"), query, extension)


def from_json(name: str) -> Case:
    query = sql.by_reference(f"read_json('{{side}}.{name}')")
    return Case(f"input/{name}", name, pair(f"{{}}.{name}"), query, name if name == "ndjson" else None)


def grouped(method: str, event: str, left: str, right: str, swapped: bool = False) -> Case:
    """The counts are of lines, so each batch counts once for each of its rows."""
    sizes = {"left.csv": 1, "halves.csv": 2, "right.csv": 3}
    job = with_files(
        pair(parser="duplicate_policy: keep", main=f"passes: [{{type: {method}}}]"), left=left, right=right
    )
    sides = [sql.side("left", sql.CSV.replace("{side}.csv", left)), sql.side("right")]
    rows = [sizes[left], sizes[right]]
    if swapped:
        job["pairs"]["main"] |= dict(left="right", right="left")
        sides.reverse()
        rows.reverse()

    def expect(batches: Truth) -> Truth:
        differences = {
            f"{event}_{kind}": batches[f"{kind}_count"] * sum(rows) for kind in ("amount_diff", "timing_diff")
        }
        return differences | {
            f"unmatched_{side}": batches["unmatched_left"] * n for side, n in zip(SIDES, rows, strict=True)
        }

    files = "[lr]*" if left == "left.csv" else "[hr]*"
    return Case(f"pass/{method}", "batches", job, sql.grouped(event, *sides), files=files, expect=expect)


def unkeyed(name: str, data: str, method: str, tolerance: int = 0, rows_max: int | None = None) -> Case:
    job = pair(main=f"passes: [{{type: {method}}}], amount_tolerance_minor: {tolerance}")
    # DuckDB has no phonetic codes, and would compare all names under a list price with each other, for minutes.
    has_peer = "phonetic" not in method and data != "list-prices"
    query = sql.unkeyed(tolerance, by_names=data == "payers", lists_rivals=data == "rivals") if has_peer else None
    return Case(f"pass/{name}", data, job, query, rows_max=rows_max)


def without(kind: str) -> Callable[[Truth], Truth]:
    return lambda truth: truth | {kind: 0}


def standardized(name: str, rules: str, query: str | None, more: str = "") -> Case:
    columns = ["balance", "opened", *mapping(rules)]
    settings = f"standardize: {{{rules}}}, compare: {{include_columns: {columns}}}, {more}"
    return table(f"rule/{name}", "customers", settings, query, SLOW_ROWS_MAX)


def output(form: str, mode: str, rows_max: int | None = None) -> Case:
    query = {"csv": PLAIN.query, "json": sql.nested(sql.by_reference()), "ndjson": sql.nested(sql.by_reference())}
    name = f"output/{form}" + ("-all" if mode == "all" else "")
    return Case(name, "ledger", pair(main=f"result_mode: {mode}"), query.get(form), form=form, rows_max=rows_max)


PLAIN = Case("input/csv", "ledger", pair(), sql.by_reference(), "csv")
ERP = yaml.safe_load(JOBS["erp"])
ERP["pairs"]["main"]["result_mode"] = "exceptions_only"
TABLE = Case("table/plain", "table", yaml.safe_load(JOBS["table"]), workload_query("table", Path()))
NAMES, DECIMAL = "name_tokens_one_to_one", "::decimal(18,2)"
CLEANSING = """cleanse: {rules: [
    {fields: [$amount], condition: excel_error, action: skip_row},
    {fields: [$amount], condition: invalid_number, action: replace, value: 0},
    {fields: [$amount], condition: zero, action: skip_row},
    {fields: [$name, $currency], condition: excel_error, action: "null"},
    {fields: [$name], condition: empty, action: replace, value: unknown}]}"""
FILTERS = """row_filters: {rules: [
    {column: $currency, op: in, values: [USD, EUR]}, {column: $name, op: regex, pattern: '^TEST\\b'}]}"""
PIPELINES = """normalization: {
    $amount: [{op: add, args: [net, fee]}, {op: round, args: [2]}],
    $key: [{op: substr, args: [$key, 3]}, {op: concat, args: ["-X"]}],
    $name: [{op: upper, args: [$name]}]}"""
FINANCIALS = """financials: {gross_col: amount, net_col: net, fields: {fee: fee},
    expectations: {fee: {fixed_plus_percentage: {fixed: 30, percentage: {base: gross, rate: 2.9}}}}}"""
MIGRATION = """normalization: {
        status: [{op: map, args: [status, A, active, C, closed, F, frozen]}],
        balance: [{op: div, args: [balance, 100]}],
        opened: [{op: date_format, args: [opened, "%d/%m/%Y", "%Y-%m-%d"]}]},
    string_rules: {account_id: [{regex_extract: {pattern: 'ACC-(\\d+)'}}],
        holder: [case_insensitive], branch: [contains]}"""
MIGRATED = """* replace (regexp_extract(account_id, 'ACC-(\\d+)', 1) as account_id, balance::bigint / 100 as balance,
    strftime(strptime(opened, '%d/%m/%Y'), '%Y-%m-%d') as opened,
    case status when 'A' then 'active' when 'C' then 'closed' when 'F' then 'frozen' else status end as status)"""

INPUTS = [
    PLAIN,
    Case("input/csv-quoted", "erp", ERP, workload_query("erp", Path())),
    compressed("gzip", "csv.gz"),
    compressed("zstd", "csv.zst"),
    compressed("zip", "csv.zip"),
    # DuckDB needs an extension for Windows-1252. Latin-1 spells this data the same.
    Case(
        "input/windows-1252",
        "windows-1252",
        pair(parser="encoding: windows-1252"),
        sql.with_options("encoding='latin-1'"),
    ),
    Case("input/utf-16", "utf-16", pair(), sql.with_options("encoding='utf-16'")),
    from_json("ndjson"),
    from_json("json"),
    Case("input/xlsx", "xlsx", pair("{}.xlsx"), polars="xlsx", rows_max=SHEET_ROWS_MAX),
    Case(
        "input/pipe",
        "ledger",
        with_files(pair(), left="-"),
        sql.by_reference().replace("left.csv", "/dev/stdin"),
        is_piped=True,
    ),
]
SHAPES = [
    Case("shape/half-exceptions", "half-exceptions", pair(), PLAIN.query),
    Case("shape/within-tolerance", "near", pair(main="amount_tolerance_minor: 5"), pair_query(*sql.sides(), 0.05)),
    Case(
        "shape/repeated-keys",
        "repeated",
        pair(parser="duplicate_policy: keep"),
        sql.repeated_keys(False),
        expect=without("duplicate"),
    ),
    Case("shape/duplicates-listed", "repeated", pair(), sql.repeated_keys(True), rows_max=SLOW_ROWS_MAX),
    Case(
        "shape/zones",
        "zones",
        pair(parser="date_layout: '2006-01-02T15:04:05Z07:00', tz: America/New_York"),
        sql.by_reference(day="timezone('America/New_York', {}::timestamptz)::date"),
    ),
    Case("shape/non-ascii", "non-ascii", pair(), PLAIN.query),
    Case("shape/200-columns", "wide", pair(), PLAIN.query, rows_max=WIDE_ROWS_MAX),
    Case(
        "shape/raw",
        "ledger",
        pair(parser="skip_raw: false"),
        sql.nested(sql.by_reference(sql.CSV + " t", ", t as raw")),
        form="ndjson",
    ),
    Case("shape/1000-files", "parts", pair("{}-*.csv"), sql.many_files()),
    Case("shape/tiny-right", "tiny-right", pair(), PLAIN.query),
]
PASSES = [
    grouped("one_to_many", "grouped", "left.csv", "right.csv"),
    grouped("many_to_one", "many_to_many", "left.csv", "right.csv", swapped=True),
    grouped("many_to_many", "many_to_many", "halves.csv", "right.csv"),
    Case(
        "pass/reversals",
        "reversed",
        pair(parser="duplicate_policy: keep", main="passes: [{type: reversals}, {type: reference_one_to_one}]"),
        sql.reversals(),
    ),
    unkeyed("names", "payers", NAMES, rows_max=2 * SLOW_ROWS_MAX),
    unkeyed("names-tolerance", "payers", NAMES, 5, SLOW_ROWS_MAX),
    unkeyed("names-phonetic", "payers", f"{NAMES}, phonetic: soundex", rows_max=2 * SLOW_ROWS_MAX),
    unkeyed("names-list-prices", "list-prices", NAMES, 5, SLOW_ROWS_MAX),
    unkeyed("amount_date", "bare", "amount_date"),
    unkeyed("amount_date-tolerance", "bare", "amount_date", 2, 2 * SLOW_ROWS_MAX),
    unkeyed("amount_date-rivals", "rivals", "amount_date", 2, SLOW_ROWS_MAX),
    Case(
        "pass/subset_sum",
        "thin-subsets",
        pair(main="passes: [{type: subset_sum}], result_mode: all"),
        rows_max=SLOW_ROWS_MAX,
    ),
    Case("pass/subset_sum-in-vain", "no-subsets", pair(main="passes: [{type: subset_sum}]"), rows_max=100_000),
    Case("pass/subset_sum-dense", "dense-subsets", pair(main="passes: [{type: subset_sum}]")),
]
RULES = [
    Case(
        "rule/month-names",
        "month-names",
        pair(parser="date_layout: 'Jan 2, 2006'"),
        sql.by_reference(day="strptime({}, '%b %-d, %Y')::date"),
    ),
    Case(
        "rule/unpadded-dates",
        "unpadded",
        pair(parser="date_layout: 1/2/2006"),
        sql.with_options("dateformat='%m/%d/%Y'"),
    ),
    Case(
        "rule/bracketed-amounts",
        "brackets",
        pair(parser="thousands: ','"),
        sql.by_reference(
            amount="replace(replace(replace(replace({}, '$', ''), ',', ''), ')', ''), '(', '-')" + DECIMAL
        ),
    ),
    Case(
        "rule/debit-credit",
        "debits",
        pair(parser="amount_col: null, credit_col: $amount, debit_col: debit"),
        sql.by_reference(amount=f"coalesce({{}}{DECIMAL}, 0) - coalesce(debit{DECIMAL}, 0)"),
    ),
    Case(
        "rule/sign-column",
        "signs",
        pair(parser="sign_col: sign, sign_values: {negative: [S], positive: [H]}"),
        sql.by_reference(amount=f"{{}}{DECIMAL} * if(sign = 'S', -1, 1)"),
    ),
    Case(
        "rule/ref_pattern",
        "details",
        pair(parser=r"ref_pattern: 'TX\d+'"),
        sql.by_reference(key=r"regexp_extract({}, 'TX\d+')"),
    ),
    Case(
        "rule/cleansing",
        "dirty",
        pair(rules=CLEANSING),
        sql.by_reference(
            where="amount <> 0", amount="try_cast({} as decimal(18,2))", name="coalesce(nullif({}, '#N/A'), 'unknown')"
        ),
    ),
    Case(
        "rule/filters",
        "dirty",
        pair(rules=FILTERS),
        sql.by_reference(
            sql.CSV.replace(")", ", nullstr='#N/A')"),
            where=r"not (currency in ('USD', 'EUR') and regexp_matches(name, '^TEST\b'))",
        ),
    ),
    Case(
        "rule/normalization",
        "fees",
        pair(rules=PIPELINES),
        sql.by_reference(amount=f"net{DECIMAL} + fee{DECIMAL}", key="substr({}, 3) || '-X'", name="upper({})"),
        expect=without("financial_effect_diff"),
    ),
    Case("rule/financials", "fees", pair(left=FINANCIALS), sql.fee_checks()),
    table(
        "rule/regex-key-3-pipelines",
        "migration",
        MIGRATION,
        sql.table(
            "l.status = r.status",
            "lower(l.holder) = lower(r.holder)",
            "(contains(l.branch, r.branch) or contains(r.branch, l.branch))",
            source=MIGRATED,
        ),
    ),
    table("rule/phonetic", "misheard", "string_rules: {holder: [{phonetic: double_metaphone}]}", None),
    standardized(
        "case-fold-strip",
        r"company: [unicode_fold, uppercase], tax_id: [{strip: {pattern: '\D'}}]",
        sql.alike(company="upper(strip_accents({}))", tax_id=r"regexp_replace({}, '\D', '', 'g')"),
    ),
    standardized(
        "email-phone-date",
        "email: [email], phone: [{phone: {default_country: US}}], born: [date]",
        sql.alike(
            email=r"replace(regexp_replace(lower({}), '\+[^@]*', ''), '.', '')",
            phone=r"right(regexp_replace({}, '\D', '', 'g'), 10)",
            born="strptime({}, ['%Y-%m-%d', '%B %-d, %Y'])",
        ),
    ),
    standardized(
        "person-names",
        "person: [nickname_expand, name]",
        sql.alike(person=sql.replacing("upper({})", LIZ="ELIZABETH", BOB="ROBERT", JIM="JAMES")),
    ),
    standardized(
        "addresses",
        "address: [address]",
        sql.alike(address=sql.replacing("upper({})", ST="STREET", AVE="AVENUE", RD="ROAD", APT="APARTMENT")),
    ),
]
TABLES = [
    TABLE,
    replace(
        table("table/200-columns", "table-wide", "", sql.table(*(f"l.{name} = r.{name}" for name in FILLERS))),
        rows_max=WIDE_ROWS_MAX,
        costs_like_plain=True,
    ),
    *(
        replace(
            TABLE,
            name=f"table/{name}",
            data="table-same-ids",
            form="json",
            rows_max=2 * SLOW_ROWS_MAX,
            query=sql.repeated_table_keys(", ".join(keys)),
            job=TABLE.job | {"keys": keys, "duplicate_keys": "pair"},
        )
        for name, keys in [("seven-keys", ["segment"]), ("repeated-keys", ["branch", "holder"])]
    ),
    *(
        replace(
            TABLE,
            name=f"table/to-{form}",
            form=form,
            rows_max=SLOW_ROWS_MAX,
            query=TABLE.query if "json" in form else None,
        )
        for form in ("json", "ndjson", "html", "xlsx")
    ),
]
OUTPUTS = [
    output("csv", "all"),
    output("json", "exceptions_only"),
    output("json", "all", SLOW_ROWS_MAX),
    output("ndjson", "exceptions_only"),
    output("ndjson", "all", SLOW_ROWS_MAX),
    output("table", "exceptions_only"),
    output("html", "exceptions_only"),
    output("xlsx", "exceptions_only", SLOW_ROWS_MAX),
]
# A rule costs the same for each row, so more rows would only make the matrix longer.
RULES = [replace(case, rows_max=case.rows_max or 2 * SLOW_ROWS_MAX) for case in RULES]
CASES = INPUTS + SHAPES + PASSES + RULES + TABLES + OUTPUTS
