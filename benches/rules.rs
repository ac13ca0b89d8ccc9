//! What rules cost a row, on one core. Each figure is for a batch of rows; the throughput is in rows.

use std::hint::black_box;

use bumpalo::Bump;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use tieout::config::from_yaml;
use tieout::rules::{Cleanup, Comparison, JobKind, RuleContext, RuleSettings, Rules, StringRule};
use tieout::value::{AmountFormat, Cell, Columns, Decimal, NameMatch};

/// More than a branch predictor can learn by heart.
const ROWS: usize = 16_384;
const HEADER: [&str; 5] = ["date", "ref", "name", "amount", "state"];

const TEN_CLEANSING_RULES: &str = "rules:
- {condition: excel_error, action: null}
- {condition: non_finite, action: null}
- {fields: [amount], condition: empty, action: replace, value: 0}
- {fields: [amount], condition: invalid_number, action: error}
- {fields: [amount], condition: zero, action: skip_row}
- {fields: [ref], condition: empty, action: skip_row}
- {fields: [date], condition: empty, action: error}
- {fields: [name], condition: empty, action: replace, value: unknown}
- {fields: [state], condition: empty, action: replace, value: open}
- {condition: empty, action: error}
";

fn ledger() -> Vec<[String; 5]> {
    let mut state = 1_u64;
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((state >> 33) % bound) as usize
    };
    let names = ["Ines Varga", "Nord Tools AB", "Pike Analytics", "Hotel Merrow", "Tom Okoro", "Zoë Brandt", "Vega"];
    let mut row = || {
        let cents = below(9_000_000) >> below(12);
        [
            format!("2026-{:02}-{:02}", 1 + below(12), 1 + below(28)),
            format!("INV/{}/{}", ["SE", "DE", "US"][below(3)], below(90_000_000)),
            names[below(7)].to_owned(),
            format!("{}{}.{:02}", ["", "-"][below(2)], 1 + cents / 100, cents % 100),
            ["open", "paid", "void"][below(3)].to_owned(),
        ]
    };
    (0..ROWS).map(|_| row()).collect()
}

fn engine(criterion: &mut Criterion) {
    let cleanse = |yaml: &str| RuleSettings { cleanse: from_yaml(yaml).unwrap(), ..RuleSettings::default() };
    let filter = |yaml| RuleSettings { row_filters: from_yaml(yaml).unwrap(), ..RuleSettings::default() };
    let pipeline = |steps: &str| RuleSettings {
        normalization: from_yaml(&format!("out: [{steps}]")).unwrap(),
        ..RuleSettings::default()
    };
    let force_sign = TEN_CLEANSING_RULES.replace("zero, action: skip_row", "negative, action: positive");
    let cases = [
        ("none", RuleSettings::default()),
        ("cleanse_ten_no_match", cleanse(TEN_CLEANSING_RULES)),
        ("cleanse_ten_half_match", cleanse(&force_sign)),
        ("filter_equals", filter("rules: [{column: state, op: equals, value: void}]")),
        ("concat", pipeline("{op: concat, args: [ref, ' ', name]}")),
        ("map", pipeline("{op: map, args: [state, open, O, paid, P, void, V]}")),
        ("substr", pipeline("{op: substr, args: [ref, 5, 2]}")),
        ("upper", pipeline("{op: upper, args: [name]}")),
        ("add", pipeline("{op: add, args: [amount, amount]}")),
        ("mul_round", pipeline("{op: mul, args: [amount, 1.0825]}, {op: round, args: [2]}")),
        ("div_round", pipeline("{op: div, args: [amount, 1.0825]}, {op: round, args: [2]}")),
        ("date_format", pipeline("{op: date_format, args: [date, '%Y-%m-%d', '%d/%m/%Y']}")),
    ];
    let ledger = ledger();
    let rows: Vec<[Cell; 5]> = ledger.iter().map(|row| row.each_ref().map(|text| Cell::text(text))).collect();
    let columns = Columns::new(HEADER.map(str::to_owned).into(), NameMatch::Exact);
    let mut group = criterion.benchmark_group("rules");
    group.throughput(Throughput::Elements(ROWS as u64));
    for (name, settings) in cases {
        let context =
            RuleContext { job: JobKind::Table, amounts: AmountFormat::default(), cleanup: Cleanup::default() };
        let (mut rules, mut scratch) = (Rules::compile(&settings, &columns, context).unwrap(), Bump::new());
        let width = rules.columns().names().len();
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                scratch.reset();
                let mut cells = [Cell::NULL; 6];
                for (number, row) in (1..).zip(&rows) {
                    cells[..5].copy_from_slice(row);
                    black_box(rules.apply(black_box(&mut cells[..width]), &scratch, number).unwrap());
                }
            })
        });
    }
}

/// Cleans two neighbouring cells of a column and compares them.
fn comparison(criterion: &mut Criterion) {
    let cases = [
        ("plain", "name", "[]", None),
        ("case_insensitive", "name", "[case_insensitive]", None),
        ("contains", "name", "[contains]", None),
        ("tolerance", "amount", "[]", Some(Decimal::new(1, 2))),
        ("regex_at_start", "ref", r"[{regex_extract: {pattern: 'INV/[A-Z]{2}/(\d+)'}}]", None),
        ("regex_inside", "ref", r"[{regex_extract: {pattern: '/(\d+)'}}]", None),
        ("regex_loose", "ref", r"[{regex_extract: {pattern: '[A-Z]+/0*(\d+)'}}]", None),
        ("regex_miss", "amount", r"[{regex_extract: {pattern: 'INV/[A-Z]{2}/(\d+)'}}]", None),
    ];
    let ledger = ledger();
    let mut group = criterion.benchmark_group("compare");
    group.throughput(Throughput::Elements(ROWS as u64 / 2));
    for (name, column, rules, tolerance) in cases {
        let column = HEADER.iter().position(|header| *header == column).unwrap();
        let cells: Vec<Cell> = ledger.iter().map(|row| Cell::text(&row[column])).collect();
        let rules: Vec<StringRule> = from_yaml(rules).unwrap();
        let mut comparison = Comparison::compile(&Cleanup::default(), &rules, tolerance, false).unwrap();
        let mut scratch = Bump::new();
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                scratch.reset();
                for pair in cells.as_chunks::<2>().0 {
                    let (left, right) = (comparison.clean(pair[0], &scratch), comparison.clean(pair[1], &scratch));
                    black_box(comparison.agree(left, right));
                }
            })
        });
    }
}

criterion_group!(benches, engine, comparison);
criterion_main!(benches);
