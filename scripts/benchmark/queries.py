"""The matrix's jobs in SQL, as a DuckDB user would write them.

They get the easier job: each relies on what it knows of the data, such as which keys are unique and which spellings
occur, and writes rows in any order.
"""

from datasets import COLUMNS, SIDES
from peers import pair_query, table_query

TYPES = {"day": "date", "amount": "decimal(18,2)"}
CSV = "read_csv('{side}.csv', types={types})"


def side(name: str, /, source: str = CSV, more: str = "", where: str = "true", **cells: str) -> str:
    """`cells` give the SQL for a role, in which `{}` is its column as text. The reader types the other columns."""
    columns = COLUMNS[name]
    types = {columns[role]: "varchar" if role in cells else kind for role, kind in TYPES.items()}
    roles = ", ".join(f"{cells.get(role, '{}').replace('{}', columns[role])} as {role}" for role in COLUMNS["left"])
    rows = source.format(side=name, types=types)
    return f"select * from (select {roles}{more} from {rows}) where {where}"


def sides(source: str = CSV, more: str = "", where: str = "true", **cells: str) -> tuple[str, str]:
    return side("left", source, more, where, **cells), side("right", source, more, where, **cells)


def by_reference(source: str = CSV, more: str = "", where: str = "true", **cells: str) -> str:
    return pair_query(*sides(source, more, where, **cells))


def with_options(options: str) -> str:
    return by_reference(f"read_csv('{{side}}.csv', types={{types}}, {options})")


def many_files() -> str:
    """With the columns spelled out: left to guess them, DuckDB takes a twentieth of a second for each file."""

    def parts(name: str) -> str:
        columns = {column: TYPES.get(role, "varchar") for role, column in COLUMNS[name].items()}
        return side(name, f"read_csv('{name}-*.csv', auto_detect=false, header=true, columns={{{columns}}})")

    return pair_query(parts("left"), parts("right"))


def nested(query: str) -> str:
    """For JSON, with each row as an object."""
    return query.replace("l.*, r.*", "l as left, r as right")


def held(left: str, right: str) -> str:
    """Reads each side once, as `lefts` and `rights`, for a query that uses it twice."""
    return f"with lefts as materialized ({left}), rights as materialized ({right})"


def repeated_keys(lists_duplicates: bool) -> str:
    numbered = "select *, row_number() over (partition by key, amount order by day) as nth from ({})"
    on = "l.key = r.key and l.amount = r.amount and l.nth = r.nth"
    if not lists_duplicates:
        return pair_query(numbered.format(side("left")), numbered.format(side("right")), on=on)
    pairs = pair_query(numbered.format("from lefts"), numbered.format("from rights"), on=on)
    duplicates = """union all by name select 'duplicate' as outcome, * from {0}
        semi join (select key from {0} group by key having count(*) > 1) using (key)"""
    return f"{held(*sides())} from ({pairs}) {duplicates.format('lefts')} {duplicates.format('rights')}"


def reversals() -> str:
    left, right = sides()
    kept = "select * from lefts a anti join lefts b on a.key = b.key and a.amount = -b.amount"
    return f"with lefts as materialized ({left}) {pair_query(kept, right)}"


def grouped(event: str, left: str, right: str) -> str:
    """Compares the sums under each key, and lists the rows of those that differ."""
    sums = "(select key, sum(amount) as amount, min(day) as first, max(day) as last from {} group by key)"
    return f"""{held(left, right)}, verdicts as materialized (
        select coalesce(a.key, b.key) as key, case when b.key is null then 'unmatched_left'
            when a.key is null then 'unmatched_right' when a.amount <> b.amount then '{event}_amount_diff'
            when greatest(a.last - b.first, b.last - a.first) > 1 then '{event}_timing_diff' end as outcome
        from {sums.format("lefts")} a full join {sums.format("rights")} b on a.key = b.key where outcome is not null)
        select outcome, rows.* from (from lefts union all from rights) rows join verdicts using (key)"""


def unkeyed(tolerance_minor: int, by_names: bool, lists_rivals: bool) -> str:
    """An equality join on each day and amount within reach, which DuckDB runs far faster than a join on ranges."""
    more = ", row_number() over () as id"
    if by_names:
        more += ", list_distinct(regexp_extract_all(lower(name), '[a-z0-9]{2,}')) as words"
    shared = "len(list_intersect(near.words, r.words))"
    score = f"{shared} / (len(near.words) + len(r.words) - {shared})" if by_names else "1"
    choice = (
        "row_number() over (partition by {} order by score desc, days) = 1"
        if by_names
        else "count(*) over (partition by {}) = 1"
    )

    def open_rows(name: str, other: str) -> str:
        nearest = f"(select {name}_id as id, min_by({other}_id, days, 5)::varchar as rivals from candidates group by 1)"
        rivals, join = (", rivals", f"left join {nearest} using (id)") if lists_rivals else ("", "")
        return f"""select 'unmatched_{name}' as outcome, id, day, amount, currency, name{rivals}
            from {name}s anti join pairs on id = {name}_id {join}"""

    return f"""{held(*(f"select *{more} from ({rows})" for rows in sides()))},
        near as (select *, day + days::int as other_day, (amount * 100)::bigint + gap as cents
            from lefts, range(-1, 2) a(days), range(-{tolerance_minor}, {tolerance_minor + 1}) b(gap)),
        candidates as (select near.id as left_id, r.id as right_id, abs(days) as days, {score} as score
            from near join rights r on other_day = r.day and cents = (r.amount * 100)::bigint),
        pairs as materialized (from candidates where score > 0.5
            qualify {choice.format("left_id")} and {choice.format("right_id")})
        {open_rows("left", "right")} union all {open_rows("right", "left")}"""


def fee_checks() -> str:
    left, right = side("left", more=", fee::decimal(18,2) as fee, net::decimal(18,2) as net"), side("right")
    return f"""with lefts as materialized ({left}) select * from ({pair_query("from lefts", right)})
        union all by name select 'financial_effect_diff' as outcome, * from lefts
            where fee <> 0.30 + round(amount * 0.029, 2)
        union all by name select 'settlement_diff' as outcome, * from lefts where net <> amount - fee"""


def table(*same: str, source: str = "*") -> str:
    """Compares the balance and the date, and whatever else `same` says."""
    left, right = (f"read_csv('{name}.csv', all_varchar=true)" for name in SIDES)
    usual = ["l.balance::decimal(18,2) = r.balance::decimal(18,2)", "l.opened = r.opened"]
    return table_query(f"select {source} from {left}", f"from {right}", " and ".join([*usual, *same]))


def alike(**columns: str) -> str:
    """In each expression, `{}` is the column of either side."""
    return table(*(f"{sql.replace('{}', f'l.{c}')} = {sql.replace('{}', f'r.{c}')}" for c, sql in columns.items()))


def replacing(text: str, **words: str) -> str:
    for short, long in words.items():
        text = f"regexp_replace({text}, '\\b{short}\\b', '{long}')"
    return text


def repeated_table_keys(keys: str) -> str:
    """Takes away the rows that are equal, and pairs the rest of each key by position."""
    cleaned = """select * replace (trim(holder) as holder, lower(status) as status)
        from read_csv('{}.csv', all_varchar=true)"""
    rest = f"select *, row_number() over (partition by {keys}) as nth from (from {{}} except all from {{}})"
    on = " and ".join(f"l.{key} = r.{key}" for key in [*keys.split(", "), "nth"])
    pairs = table_query(rest.format("lefts", "rights"), rest.format("rights", "lefts"), "false", on)
    return f"{held(*map(cleaned.format, SIDES))} {pairs}"
