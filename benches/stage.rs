//! How fast each format is staged on one thread, in bytes of unpacked input. Nothing is written to disk.

use std::io::{self, Write};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use tieout::source::FileSettings;
use tieout::source::stage::{StageJob, stage};

const ROWS: u64 = 100_000;

/// One line a row, from a reference and an amount.
fn lines(line: impl Fn(String, String) -> String) -> String {
    let scattered = (0..ROWS).map(|row| row.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32);
    scattered.map(|n| line(format!("TX{n:010}"), format!("{}.{:02}", n % 9973, n % 100))).collect()
}

fn staging(criterion: &mut Criterion) {
    let csv = lines(|id, amount| format!("2026-03-02,{id},{amount},EUR,Invoice Müller Retail\n"));
    let json = lines(|id, amount| {
        format!(r#"{{"date":"2026-03-02","id":"{id}","amount":{amount},"name":"Invoice Müller Retail"}}"#) + "\n"
    });
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(csv.as_bytes()).unwrap();
    let latin = encoding_rs::WINDOWS_1252;

    let mut group = criterion.benchmark_group("stage");
    for (name, bytes, unpacked_bytes, encoding) in [
        ("rows.csv.gz", gzip.finish().unwrap(), csv.len(), None),
        ("windows-1252.csv", latin.encode(&csv).0.into_owned(), csv.len(), Some(latin)),
        ("rows.ndjson", json.clone().into_bytes(), json.len(), None),
    ] {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&bytes).unwrap();
        let settings = FileSettings { encoding, ..FileSettings::default() };
        group.throughput(Throughput::Bytes(unpacked_bytes as u64)).bench_function(name, |bencher| {
            bencher.iter(|| {
                let job = StageJob {
                    path: name.as_ref(),
                    input: file.try_clone().unwrap(),
                    settings: &settings,
                    memory_bytes: 12 << 20,
                    threads: 1,
                    make_temporary: &|| unreachable!("no input is an archive"),
                    count_temporary: &|_| Ok(()),
                };
                stage(job, &mut io::sink()).unwrap()
            });
        });
    }
}

criterion_group!(benches, staging);
criterion_main!(benches);
