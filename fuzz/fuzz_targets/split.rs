//! A scan in tiny chunks against csv-core: the same records, on the same lines, up to the same fault.
//!
//! Three bytes choose the file's shape, the chunk size and a number of copies. The rest is the file, below its header.
#![no_main]

use std::sync::LazyLock;

use bumpalo::Bump;
use csv_core::{ReadFieldResult, ReaderBuilder};
use libfuzzer_sys::fuzz_target;
use regex::bytes::Regex;
use tieout::source::{Batch, FileSettings, Files, Source, SourceRequest, Wanted, Wish};
use tieout::value::{CellKind, NameMatch};
use tieout::{ErrorKind, Resources, Workspace};

const NAMES: [&str; 8] = ["c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7"];
const BOM: char = '\u{feff}';

#[derive(Debug, PartialEq)]
struct Row {
    number: u64,
    line: u64,
    text: String,
    /// Those under the header.
    cells: Vec<String>,
}

fuzz_target!(|data: &[u8]| {
    let [shape, size, copies, body @ ..] = data else { return };
    // Copies reach past a batch and a run of blocks, and put the same bytes at each place in a block.
    let body = &body.repeat(usize::from(copies.saturating_sub(192) + 1).min(6000 / (body.len() + 16)).max(1))[..];
    let (delimiter, names) = (b",;\t|"[usize::from(shape & 3)], &NAMES[..=usize::from(shape >> 2 & 7)]);
    let header = names.join(&char::from(delimiter).to_string()) + if shape & 32 == 0 { "\n" } else { "\r\n" };
    let text = [header.as_bytes(), body].concat();
    let (toy_bytes, threads) = (8 << (size % 12), [1, 1, 2, 3][usize::from(shape >> 6)]);

    let (found, fault_line) = by_scan(&text, delimiter, names, toy_bytes, threads);
    // csv-core drops a byte order mark only where it starts to read, so it defines nothing about the others.
    static MARKED_LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new("(^|[\r\n])\u{feff}").unwrap());
    if MARKED_LINE.is_match(body) {
        return assert_eq!((found, fault_line), by_scan(&text, delimiter, names, 1 << 20, 1));
    }
    let (expected, fault_lines) = by_csv_core(&text, delimiter, names);
    assert_eq!(found, expected);
    match (fault_line, fault_lines) {
        (Some(line), Some(lines)) => assert!(lines.contains(&line), "the fault is within {lines:?}, not at {line}"),
        (line, lines) => assert_eq!(line.is_some(), lines.is_some(), "a fault at {line:?}, expected {lines:?}"),
    }
});

/// The rows before the first fault, and its line.
fn by_scan(text: &[u8], delimiter: u8, names: &[&str], toy_bytes: usize, threads: usize) -> (Vec<Row>, Option<u64>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let resources = Resources { toy_bytes: Some(toy_bytes), threads: Some(threads), ..Resources::default() };
    let workspace = Workspace::new(&resources).unwrap();
    let request = SourceRequest {
        name: "s",
        files: &Files::Path(file.path().into()),
        settings: &FileSettings { delimiter: Some(delimiter), skip_rows: Some(0), ..FileSettings::default() },
        wanted: Wanted { required: vec![], expected: vec![], matching: NameMatch::Exact },
    };
    let source = Source::open_all(&[request], &workspace).unwrap().remove(0);

    let mut found: Vec<Vec<_>> = (0..threads).map(|_| Vec::new()).collect();
    let outcome = source.scan_batches(&workspace, &mut found, |found, batch| {
        found.extend(batch.ids.iter().copied().zip(rows_of(batch, names.len())));
        Ok(())
    });
    let mut found: Vec<_> = found.into_iter().flatten().collect();
    found.sort_by_key(|(id, _)| *id);
    if outcome.is_ok() {
        // One thread fetches from the file, and several from a copy in memory.
        let resident = (threads > 1).then(|| source.make_resident(&workspace).unwrap());
        let (mut fetcher, mut fetched) = (source.fetcher(resident.as_ref()), Vec::new());
        let wishes = Vec::from_iter(found.iter().map(|&(id, _)| Wish { id, copy: &[] }));
        while fetched.len() < wishes.len() {
            fetched.extend(rows_of(&fetcher.batch(&wishes[fetched.len()..]).unwrap(), names.len()));
        }
        assert_eq!(Vec::from_iter(&fetched), Vec::from_iter(found.iter().map(|(_, row)| row)));
    }
    let fault_line = outcome.err().map(|error| {
        assert_eq!(error.kind(), ErrorKind::BadRow, "{error}");
        error.line().expect("a fault names its line")
    });
    (found.into_iter().map(|(_, row)| row).collect(), fault_line)
}

/// A batch must have the same cells by column as by record.
fn rows_of(batch: &Batch, width: usize) -> Vec<Row> {
    let scratch = Bump::new();
    let columns = batch.columns(&Vec::from_iter(0..width), width, &scratch);
    let row = |at: usize| {
        let record = batch.record(at);
        (0..width).for_each(|column| assert_eq!(columns[column].get(at), record.cell(column, &scratch)));
        let cells = columns.iter().map(|column| column.get(at)).filter(|cell| cell.kind != CellKind::Null);
        let cells = cells.map(|cell| cell.text.to_owned()).collect();
        Row { number: record.row, line: record.line, text: record.text.to_owned(), cells }
    };
    (0..batch.ids.len()).map(row).collect()
}

/// The rows before the first faulty record, and the lines of that one.
fn by_csv_core(text: &[u8], delimiter: u8, names: &[&str]) -> (Vec<Row>, Option<std::ops::RangeInclusive<u64>>) {
    let is_break = |&at: &usize| text[at] == b'\r' || text[at] == b'\n' && !text[..at].ends_with(b"\r");
    let breaks = Vec::from_iter((0..text.len()).filter(is_break));
    let line_at = |at: usize| breaks.partition_point(|&place| place < at) as u64 + 1;
    let (mut reader, mut buffer) = (ReaderBuilder::new().delimiter(delimiter).build(), vec![0; text.len() + 1]);
    let (mut rows, mut at) = (Vec::new(), 0);
    while let Some(start) = (at..text.len()).find(|&at| !b"\r\n".contains(&text[at])) {
        let (mut cells, mut is_sound, mut cell_start, mut filled) = (Vec::new(), true, start, 0);
        let mut values = Vec::new();
        let end = loop {
            let (result, read, written) = reader.read_field(&text[at..], &mut buffer[filled..]);
            (at, filled) = (at + read, filled + written);
            let ReadFieldResult::Field { record_end } = result else { continue };
            let cell_end = at - read.min(1);
            is_sound &= is_sound_cell(&text[cell_start..cell_end]);
            let cell = String::from_utf8_lossy(&buffer[..filled]).into_owned();
            let is_literal = cell.starts_with(' ') && text[cell_start] == b'"';
            values.push(if is_literal { &cell } else { unmarked(&cell) }.to_owned());
            cells.push(cell);
            (cell_start, filled) = (at, 0);
            if record_end {
                break cell_end;
            }
        };
        if !is_sound {
            return (rows, Some(line_at(start)..=line_at(end)));
        }
        let is_blank = cells.iter().all(|cell| cell.trim_start_matches(BOM).trim().is_empty());
        let headings = cells.iter().take(names.len()).map(|cell| unmarked(cell).trim_start_matches(BOM).trim());
        let is_header = headings.eq(names.iter().copied());
        values.truncate(names.len());
        // A lone cell that equals its heading is a value, and the first line is the header itself.
        if !(is_blank || is_header && (names.len() > 1 || start == 0)) {
            let text = str::from_utf8(&text[start..end]).unwrap().to_owned();
            rows.push(Row { number: rows.len() as u64 + 1, line: line_at(start), text, cells: values });
        }
    }
    (rows, None)
}

/// A cell is UTF-8. If it opens a quote it closes it, and at its very end if it spans lines.
fn is_sound_cell(cell: &[u8]) -> bool {
    static SOUND: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^(|[^"].*|"([^"]|"")*"|"([^"\r\n]|"")*"[^"].*)$"#).unwrap());
    SOUND.is_match(cell)
}

/// `="007"` is the text `007`, and so is the same with spaces in place of the equals sign, unless it is quoted.
fn unmarked(cell: &str) -> &str {
    static MARKED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"^(?:="([^"]*)"| \s*"([^"]*)"\s*)$"#).unwrap());
    MARKED.captures(cell.as_bytes()).map_or(cell, |found| str::from_utf8(found.extract::<1>().1[0]).unwrap())
}
