//! The splitter against csv-core, alone and through scans with tiny chunks.

use bumpalo::Bump;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Split;
use crate::source::{FileSettings, Files, Record, RowId, Source, SourceRequest, Wanted, Wish};
use crate::spill::Workspace;
use crate::value::NameMatch;

fn by_csv_core(mut text: &[u8]) -> Vec<Vec<String>> {
    let (mut reader, mut records) = (csv_core::Reader::new(), vec![vec![]]);
    let (mut cell, mut filled) = (vec![0; text.len() + 1], 0);
    loop {
        let (result, read, written) = reader.read_field(text, &mut cell[filled..]);
        (text, filled) = (&text[read..], filled + written);
        match result {
            csv_core::ReadFieldResult::Field { record_end } => {
                let text = String::from_utf8(cell[..std::mem::take(&mut filled)].to_vec()).unwrap();
                records.last_mut().unwrap().push(text);
                records.extend(record_end.then(Vec::new));
            }
            csv_core::ReadFieldResult::End => return records[..records.len() - 1].to_vec(),
            _ => {}
        }
    }
}

/// The records up to the first fault, and whether there was one.
fn by_splitter(text: &[u8], chunk_bytes: usize) -> (Vec<Vec<String>>, bool) {
    let (mut split, mut records, mut start) = (Split::default(), Vec::new(), 0);
    while start < text.len() && split.fault.is_none() {
        split.run(text, b',', start, start + chunk_bytes);
        let raw = split.check_text(text);
        for fields in split.spans.iter().map(|span| split.text(raw).fields(span)) {
            records.push((0..fields.len()).map(|at| fields.unescaped(at).into_owned()).collect());
        }
        start = split.range.end;
    }
    (records, split.fault.is_some())
}

#[test]
fn a_byte_order_mark_is_dropped_before_any_record() {
    for (padding, chunk_bytes) in (1..140).flat_map(|len| [1, 50, 500].map(|bytes| ("x".repeat(len), bytes))) {
        let text = format!("{padding}\n^a,b\r\n^c,5\" d\n^\n^\"e,\",\"\n\u{ff71}\"\n\u{ff71},f\n^");
        let (found, has_fault) = by_splitter(text.replace('^', "\u{feff}").as_bytes(), chunk_bytes);
        assert!(!has_fault);
        assert_eq!(found, by_csv_core(text.replace('^', "").as_bytes()));
    }
}

#[test]
fn the_end_of_an_irregular_record_is_not_taken_for_that_of_a_like_one() {
    let text = b",\r\n\r\"\"a\r\n";
    assert_eq!(by_splitter(text, 8), (by_csv_core(text), false));
}

fn open(text: &str, workspace: &Workspace) -> (tempfile::NamedTempFile, Source) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let wanted = Wanted { required: vec![], expected: vec!["w".into(), "z".into()], matching: NameMatch::Exact };
    let (files, settings) = (&Files::Path(file.path().into()), &FileSettings::default());
    let source =
        Source::open_all(&[SourceRequest { name: "s", files, settings, wanted }], workspace).unwrap().remove(0);
    (file, source)
}

#[test]
fn skipped_rows_are_not_split_again_with_the_rows_around_them() {
    let workspace = Workspace::toy(1 << 20, 1);
    let (_file, source) =
        open(&format!("w,x,y,z\n{}", format!("a,b,c,d\n{}", ",\n".repeat(1000)).repeat(4)), &workspace);
    let mut wishes = [Vec::new()];
    let wish = |wishes: &mut Vec<Wish>, record: &Record| {
        wishes.push(Wish { id: record.id, copy: &[] });
        Ok(())
    };
    source.scan(&workspace, &mut wishes, wish).unwrap();
    assert_eq!(source.fetcher(None).batch(&wishes[0]).unwrap().text_bytes(), 4 * "a,b,c,d\n".len());
}

/// Cells that are never a fault: bare, quoted with anything inside, or with stray quotes on one line.
fn cell() -> impl Strategy<Value = String> {
    prop_oneof![
        "[a-cé]{0,30}",
        "[ab,\"\r\né]{0,40}".prop_map(|text| format!("\"{}\"", text.replace('"', "\"\""))),
        "a[b\"]{1,4}",
        "\"[a,]{1,3}\"b\"?",
    ]
}

fn file() -> impl Strategy<Value = String> {
    let row = (prop::collection::vec(cell(), 3), "\n|\r\n|\r|\n\n")
        .prop_map(|(cells, end)| format!("k,{}{end}", cells.join(",")));
    (prop::collection::vec(row, 0..30), "|k,,,").prop_map(|(rows, last)| format!("w,x,y,z\n{}{last}", rows.concat()))
}

/// Thousands of bytes of rows that are mostly alike, among which two short ones may add up to a whole one.
fn ragged_text() -> impl Strategy<Value = String> {
    let odd_row =
        prop_oneof!["a{0,3}(,a{0,3}){0,4}(\n|\r\n|\r)".boxed(), cell().prop_map(|cell| cell + ",\r\n").boxed()];
    let stretch = ("[a-c]{0,30},(\"a\"|b){0,1},,c(\n|\r\n)", 0..90usize, prop::collection::vec(odd_row, 0..4));
    prop::collection::vec(stretch.prop_map(|(row, count, odd)| row.repeat(count) + &odd.concat()), 1..12)
        .prop_map(|stretches| stretches.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_splits_as_csv_core_does_up_to_a_faulty_quote(text in "([ab,\r\né]{0,20}\"{0,2}){0,30}", chunk_bytes in 1..200usize) {
        let (expected, (found, has_fault)) = (by_csv_core(text.as_bytes()), by_splitter(text.as_bytes(), chunk_bytes));
        prop_assert_eq!(&found[..], &expected[..found.len()]);
        prop_assert_eq!(has_fault, found.len() < expected.len());
    }

    #[test]
    fn long_runs_of_like_rows_hide_no_other_row(text in ragged_text(), chunk_bytes in 1..20_000usize) {
        prop_assert_eq!(by_splitter(text.as_bytes(), chunk_bytes), (by_csv_core(text.as_bytes()), false));
    }

    #[test]
    fn a_scan_in_tiny_chunks_finds_each_record_with_its_row_and_line(text in file(), toy_bytes in 8..600usize, threads in 1..4usize) {
        let workspace = Workspace::toy(toy_bytes, threads);
        let (_file, source) = open(&text, &workspace);

        let mut found = vec![Vec::<(RowId, u64, u64, Vec<String>)>::new(); threads];
        source.scan(&workspace, &mut found, |found, record| {
            let cells = (0..4).map(|at| record.cell(at, &Bump::new()).text.to_owned()).collect();
            found.push((record.id, record.row, record.line, cells));
            record.check_width()
        }).unwrap();
        let mut found = found.concat();
        found.sort();
        let cells: Vec<_> = found.iter().map(|(.., cells)| cells.clone()).collect();
        prop_assert_eq!(&cells[..], &by_csv_core(text.as_bytes())[1..]);

        let mut fetcher = source.fetcher(None);
        for (at, &(id, row, line, _)) in found.iter().enumerate() {
            let before = text[..id.offset() as usize].replace("\r\n", "\n");
            prop_assert_eq!((row, line), (at as u64 + 1, before.matches(['\r', '\n']).count() as u64 + 1));
            let again = fetcher.fetch(id).unwrap();
            prop_assert_eq!((again.row, again.line), (row, line));
        }
        // With few gaps they are split where they lie, and with many they are copied.
        for gap in [2, 7, 100] {
            let wished: Vec<_> = found.iter().filter(|(_, row, ..)| row % gap != 0).collect();
            let wishes: Vec<_> = wished.iter().map(|&&(id, ..)| Wish { id, copy: &[] }).collect();
            let batch = fetcher.batch(&wishes).unwrap();
            prop_assert_eq!(batch.ids.len(), wished.len());
            for (record, (_, row, line, cells)) in wished.iter().enumerate().map(|(at, row)| (batch.record(at), row)) {
                let again: Vec<_> = (0..4).map(|at| record.cell(at, &Bump::new()).text.to_owned()).collect();
                prop_assert_eq!((record.row, record.line, &again), (*row, *line, cells));
            }
        }
    }
}
