//! Whole jobs through the library: reading a file, reconciling in memory and by partition, and writing CSV.

use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use tieout::{Backend, Books, Config, Format, Resources, ResultMode, Workspace};

const ROWS: u64 = 200_000;
const CONFIG: &str = "
version: 1
sources:
  left:
    file_pattern: left.csv
    parser: {date_col: date, date_layout: '%Y-%m-%d', amount_col: amount, ref_col: ref, name_col: name}
  right:
    file_pattern: right.csv
    parser: {date_col: date, date_layout: '%Y-%m-%d', amount_col: amount, ref_col: ref, name_col: name}
pairs:
  main: {left: left, right: right}
";

/// The right file is in another order, and one in twenty of its amounts differs.
fn write_books(folder: &Path) -> Config {
    for (name, stride, fee_minor) in [("left.csv", 1, 0), ("right.csv", 7919, 25)] {
        let mut text = String::from("date,ref,amount,name\n");
        for key in (0..ROWS).map(|row| row * stride % ROWS) {
            let minor = key * 37 % 900_000 + if key % 20 == 0 { fee_minor } else { 0 };
            let (day, units, cents) = (key % 28 + 1, minor / 100, minor % 100);
            writeln!(text, "2026-03-{day:02},TX{key:010},{units}.{cents:02},Customer {}", key % 997).unwrap();
        }
        fs::write(folder.join(name), text).unwrap();
    }
    Config::parse(CONFIG, folder).unwrap()
}

fn pipeline(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let plan = write_books(folder.path()).pair(None).unwrap();
    let workspace = |backend| Workspace::new(&Resources { backend, ..Resources::default() }).unwrap();
    let mut group = criterion.benchmark_group("pipeline");
    group.sample_size(20).throughput(Throughput::Elements(ROWS));

    let in_memory = workspace(Backend::Memory);
    let left_alone = Books::open_source(&plan.left, &in_memory).unwrap();
    group.bench_function("scan_csv", |bencher| {
        bencher.iter(|| assert_eq!(left_alone.list().unwrap().heading.summary.total_left, ROWS));
    });

    for (name, backend) in [("reconcile_in_memory", Backend::Memory), ("reconcile_partitioned", Backend::Partitioned)] {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                let workspace = workspace(backend);
                let books = Books::open(&plan, &workspace).unwrap();
                let result = books.reconcile(ResultMode::ExceptionsOnly).unwrap();
                assert_eq!(result.heading.summary.amount_diff_count, ROWS / 20);
            });
        });
    }

    let books = Books::open(&plan, &in_memory).unwrap();
    group.bench_function("render_csv", |bencher| {
        bencher.iter_batched(
            || books.reconcile(ResultMode::All).unwrap(),
            |result| result.write(Format::Csv, &mut io::sink()).unwrap(),
            BatchSize::PerIteration,
        );
    });
    group.finish();
}

criterion_group!(benches, pipeline);
criterion_main!(benches);
