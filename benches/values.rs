//! Reading and printing values: `cargo bench --bench values`.
//!
//! Rows come in random order, and are too many for a branch predictor to learn.

use std::hint::black_box;
use std::time::Duration;

use bumpalo::Bump;
use criterion::{Criterion, criterion_group, criterion_main};
use tieout::rules::transaction::{AmountColumns, Faults, Grid, TransactionReader, TransactionSettings};
use tieout::value::{
    AmountFormat, BATCH_ROWS, Cell, Cells, Columns, Date, DateFormat, DatePattern, Decimal, NameMatch, PlainNumber,
    Zone,
};

const ROW_COUNT: usize = 1 << 16;
const COLUMNS: [&str; 5] = ["date", "amount", "currency", "reference", "name"];

/// A date within three years, and an amount of 3 to 7 digits with either sign.
fn samples() -> impl Iterator<Item = (Date, i64)> {
    let mut state = 1_u64;
    let mut below = move |end: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % end
    };
    (0..ROW_COUNT).map(move |_| {
        let date = Date { day: 20_000 + below(1096) as i32, second: below(86_400) as u32, ..Date::default() };
        let end = [1000, 10_000, 10_000, 100_000, 100_000, 100_000, 1_000_000, 2_000_000][below(8) as usize];
        (date, below(end) as i64 * if below(4) == 0 { -1 } else { 1 })
    })
}

fn plain(minor: i64) -> String {
    Decimal::new(minor, 2).to_string()
}

fn german(minor: i64) -> String {
    let mut text = plain(minor).replace('.', ",");
    if minor.abs() >= 100_000 {
        text.insert(text.len() - 6, '.');
    }
    text
}

fn accounting(minor: i64) -> String {
    if minor < 0 { format!("(${})", plain(-minor)) } else { format!("${}", plain(minor)) }
}

/// Times one call of `work` for each item in turn, so that the figure is per item.
fn each<T>(criterion: &mut Criterion, name: &str, items: &[T], mut work: impl FnMut(&T)) {
    let mut at = 0;
    criterion.bench_function(name, |bencher| {
        bencher.iter(|| {
            at = (at + 1) % items.len();
            work(&items[at]);
        })
    });
}

fn rows(criterion: &mut Criterion) {
    let (point, comma) = (AmountFormat::default(), AmountFormat::new(Some(","), Some(".")).unwrap());
    let berlin = Some("Europe/Berlin");
    let kinds = [
        ("plain", "2006-01-02", "%Y-%m-%d", None, point, plain as fn(i64) -> String, Some(100)),
        ("iso_scale", "2006-01-02", "%Y-%m-%d", None, point, plain, None),
        ("german", "02.01.2006", "%d.%m.%Y", None, comma, german, Some(100)),
        ("timestamp", "2006-01-02 15:04:05", "%Y-%m-%d %H:%M:%S", None, point, plain, Some(100)),
        ("offset_in_zone", "2006-01-02T15:04:05Z07:00", "%Y-%m-%dT%H:%M:%S-04:00", berlin, point, plain, Some(100)),
        ("month_name", "02-Jan-2006", "%d-%b-%Y", None, point, plain, Some(100)),
        ("unpadded", "01/02/2006", "%-m/%-d/%Y", None, point, plain, Some(100)),
        ("accounting", "2006-01-02", "%Y-%m-%d", None, point, accounting, Some(100)),
    ];
    for (name, layout, pattern, zone, amount_format, spell, multiplier) in kinds {
        let date_format = DateFormat::new(&[layout], zone.map(|name| Zone::named(name).unwrap())).unwrap();
        let settings = TransactionSettings {
            amount_format,
            multiplier,
            currency_col: Some("currency".into()),
            ref_col: Some("reference".into()),
            name_col: Some("name".into()),
            ..TransactionSettings::new("date", date_format, AmountColumns::One("amount".into()))
        };
        let columns = Columns::new(COLUMNS.map(String::from).to_vec(), NameMatch::AnyCase);
        let mut reader = TransactionReader::new(&settings, &columns).unwrap();

        let (pattern, text, mut scratch) = (DatePattern::new(pattern).unwrap(), Bump::new(), Bump::new());
        let row = |(at, (date, minor))| {
            let mut day = Vec::new();
            pattern.write(date, &mut day);
            let cells = [str::from_utf8(&day).unwrap(), &spell(minor), "USD", &format!("TX{at:010}"), "Alder Nord SA"];
            cells.map(|cell| Cell::text(text.alloc_str(cell)))
        };
        let rows: Vec<_> = samples().enumerate().map(row).collect();
        let by_column = |rows: &[[Cell; 5]; BATCH_ROWS]| {
            [0, 1, 2, 3, 4].map(|column| Cells::copied(&Vec::from_iter(rows.iter().map(|row| row[column])), &text))
        };
        let batches: Vec<_> = rows.as_chunks().0.iter().map(by_column).collect();
        each(criterion, &format!("{BATCH_ROWS}_rows/{name}"), &batches, |columns| {
            let mut faults = Faults::default();
            scratch.reset();
            black_box(reader.read(Grid { columns, rows: BATCH_ROWS }, &mut faults, &scratch));
            assert!(faults.is_empty());
        });
    }
}

fn others(criterion: &mut Criterion) {
    let (samples, mut out) = (samples().collect::<Vec<_>>(), Vec::new());
    each(criterion, "write/rfc3339", &samples, |(date, _)| {
        out.clear();
        date.write_rfc3339(&mut out);
        black_box(&out);
    });
    let pairs: Vec<_> = samples.iter().map(|(_, minor)| (plain(*minor), plain(minor + 1))).collect();
    each(criterion, "number/is_within", &pairs, |(left, right)| {
        let (left, right) = (PlainNumber::parse(left).unwrap(), PlainNumber::parse(right).unwrap());
        black_box(left.is_within(&right, black_box(Decimal::new(15, 3))));
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(250))
        .sample_size(20)
        .nresamples(2000);
    targets = rows, others
}
criterion_main!(benches);
