//! `csv` and `table`.

use csv_core::{ReadFieldResult, Reader};

use super::Job;

/// Each line as `name=value` for its cells that are not empty. Every line must be as wide as the header.
fn lines(job: &Job) -> Vec<String> {
    let text = job.text("csv");
    let (mut reader, mut input, mut cell) = (Reader::new(), text.as_bytes(), [0; 256]);
    let (mut records, mut record) = (Vec::new(), Vec::new());
    while let (ReadFieldResult::Field { record_end }, read, written) = reader.read_field(input, &mut cell) {
        input = &input[read..];
        record.push(String::from_utf8(cell[..written].to_vec()).unwrap());
        records.extend(record_end.then(|| std::mem::take(&mut record)));
    }
    let named = |record: &Vec<String>| {
        assert_eq!(record.len(), 45, "{record:?}");
        let cells = records[0].iter().zip(record).filter(|(_, cell)| !cell.is_empty());
        cells.map(|(name, cell)| format!("{name}={cell}")).collect::<Vec<_>>().join(" ")
    };
    records[1..].iter().map(named).collect()
}

fn assert_has(lines: &[String], start: &str, end: &str) {
    assert!(lines.iter().any(|line| line.starts_with(start) && line.ends_with(end)), "{start} … {end} in {lines:#?}");
}

#[test]
fn each_value_stands_in_its_column() {
    let lines = lines(&Job::plain());
    let amount_diff = "type=amount_diff left_id=bank-2 left_date=2026-03-02T00:00:00Z left_amount_minor=2000 \
        left_ref=B left_name='=SUM(A1) left_currency=EUR right_id=books-2 right_date=2026-03-02T00:00:00Z \
        right_amount_minor=1975 right_ref=B right_currency=EUR diff_minor=25 pass=reference_one_to_one";
    assert_eq!(lines[1], amount_diff);
    assert_has(&lines, "type=timing_diff", "days_diff=7 pass=reference_one_to_one");
    assert_has(&lines, "type=unmatched_right right_id=books-4", "near=bank-5");
    assert_has(&lines, "type=duplicate right_id=books-6", "source=books reference=F dup_count=2 group_id=duplicate-1");
    let check = "source=bank financial_field=fee financial_actual=150 financial_expected=0 financial_diff_minor=150 \
        financial_status=diff";
    assert_has(&lines, "type=financial_effect_diff left_id=bank-3", check);
    let summary = "type=summary total_left=5 total_right=6 matched=1 unmatched_left=2 unmatched_right=3 \
        amount_diff_count=1 timing_diff_count=1 duplicate_count=2 match_rate_pct=16.67 matched_amount_left=1000 \
        matched_amount_right=1000 unmatched_amount_left=-123356 unmatched_amount_right=1700 amount_diff_total=25 \
        total_discrepancy=-121631 reconciled_rate_pct=50.00";
    assert_eq!(lines.last().unwrap(), summary);
}

#[test]
fn members_share_a_group_id_and_the_gap_is_written_once() {
    let lines = lines(&Job::grouped());
    let group = "group_id=grouped_amount_diff-1 pass=one_to_many";
    assert_has(&lines, "type=grouped_amount_diff left_id=bank-4", &format!("diff_minor=100 {group}"));
    assert_has(&lines, "type=grouped_amount_diff right_id=books-4", &format!("right_currency=EUR {group}"));
    assert_has(&lines, "type=subset_sum_ambiguous right_id=books-8", "subset_sum_ambiguous-1.1 pass=subset_sum");
    assert_has(&lines, "type=subset_sum_ambiguous right_id=books-5", "subset_sum_ambiguous-1.2 pass=subset_sum");
}

#[test]
fn several_currencies_get_a_line_each_before_the_summary() {
    let lines = lines(&Job::new("2026-03-02,1.00,A,,EUR,0\n2026-03-02,500,B,,JPY,0\n", "", ""));
    let [euros, yen, summary] = lines.last_chunk().unwrap();
    assert!(euros.starts_with("type=currency_summary left_currency=EUR") && euros.ends_with("total_discrepancy=100"));
    assert!(yen.starts_with("type=currency_summary left_currency=JPY") && yen.ends_with("total_discrepancy=500"));
    assert!(summary.starts_with("type=summary") && !summary.contains("total_discrepancy"), "{summary}");
}

#[test]
fn the_table_is_aligned_in_characters_and_has_no_control_characters() {
    let text = Job::plain().text("table");
    assert!(!text.contains(|c: char| c.is_control() && c != '\n') && text.contains("D\\u{1b}[2J"), "{text}");
    let note_column = text.find("NOTE").unwrap();
    let notes: Vec<String> = text.lines().map(|line| line.chars().skip(note_column).collect()).collect();
    assert_eq!(
        notes[2..6],
        ["diff=25 pass=reference_one_to_one", "days=7 pass=reference_one_to_one", "", "near=books-4"]
    );
    assert_eq!(notes.last().unwrap(), "matched=1 unmatched_left=2 unmatched_right=3 rate=16.7% reconciled_rate=50.0%");
}
