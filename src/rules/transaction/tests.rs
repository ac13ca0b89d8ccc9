//! Rows read as transactions.

use super::*;
use crate::ErrorKind;
use crate::value::{Cell, NameMatch};

fn settings() -> TransactionSettings {
    let date_format = DateFormat::new(&["2006-01-02"], None).unwrap();
    TransactionSettings::new("date", date_format, AmountColumns::One("a".into()))
}

fn with_currency(multiplier: Option<i64>) -> TransactionSettings {
    TransactionSettings { currency_col: Some("b".into()), multiplier, ..settings() }
}

fn debit_credit(debit_is_signed: Option<bool>) -> TransactionSettings {
    let amount = AmountColumns::DebitCredit { debit_col: "a".into(), credit_col: "b".into(), debit_is_signed };
    TransactionSettings { amount, ..settings() }
}

fn reader(settings: &TransactionSettings) -> Result<TransactionReader> {
    TransactionReader::new(settings, &Columns::new(["Date", "A", "B"].map(String::from).to_vec(), NameMatch::AnyCase))
}

fn read(settings: &TransactionSettings, a: &'static str, b: &'static str) -> Result<Transaction<'static>> {
    let (cells, scratch, mut faults) =
        (["1970-01-02", a, b].map(Cell::text), Box::leak(Box::default()), Faults::default());
    let row = reader(settings)?.read(Grid::of_one_row(&cells, scratch), &mut faults, scratch).get(0);
    faults.take(0).map_or(Ok(row), Err)
}

fn money(settings: &TransactionSettings, a: &'static str, b: &'static str) -> (i64, &'static str, bool) {
    let row = read(settings, a, b).unwrap();
    (row.amount, row.currency, row.was_rounded)
}

#[track_caller]
fn assert_refused(result: Result<Transaction<'_>>, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == ErrorKind::BadRow && error.to_string().contains(words), "{error}");
}

#[test]
fn reads_only_the_configured_columns() {
    let named = TransactionSettings { name_col: Some("b".into()), ref_col: Some("b".into()), ..settings() };
    let (date, text) = (Date::from_day(1), "K 7");
    let expected =
        Transaction { date, amount: -950, reference: text, name: text, group_key: text, ..Default::default() };
    assert_eq!(read(&named, "-9.5", " K 7 ").unwrap(), expected);
    assert_eq!(named.columns(), ["date", "a", "b"]);
    assert_eq!(reader(&settings()).unwrap().reads(true), [0, 1]);
    let absent = reader(&TransactionSettings { group_col: Some("c".into()), ..settings() }).unwrap_err();
    assert_eq!(absent.message(), r#"group_col: there is no column "c""#);
    assert_refused(read(&settings(), " ", ""), r#"column "a": the amount is empty"#);
}

#[test]
fn the_currency_sets_the_scale_unless_a_multiplier_does() {
    let by_row = with_currency(None);
    assert_eq!(money(&by_row, "4800", "jpy"), (4800, "JPY", false));
    assert_eq!(money(&by_row, "4.805", " BHD"), (4805, "BHD", false));
    assert_eq!(money(&by_row, "-1.005", ""), (-101, "", true));
    assert_eq!(money(&by_row, "JPY 5", ""), (5, "JPY", false));
    assert_eq!(money(&by_row, "1.5", "pts"), (150, "PTS", false));
    assert_refused(read(&by_row, "0.0004", "BTC"), "set multiplier");
    assert_refused(read(&by_row, "5 EUR", "usd"), "is in EUR");

    assert_eq!(money(&with_currency(Some(1)), "4800", "USD"), (4800, "USD", false));
    assert_eq!(money(&with_currency(Some(100)), "4.8001", "BHD"), (480, "BHD", true));
    assert_refused(read(&with_currency(Some(100)), "4.805", "BHD"), "set it to 1000");
    assert_refused(read(&with_currency(Some(1)), "48.50", "USD"), "set it to 100");

    assert!(by_row.check_bare_rows_may_meet("JPY").is_err() && by_row.check_bare_rows_may_meet("EUR").is_ok());
    assert!(with_currency(Some(1)).check_bare_rows_may_meet("JPY").is_ok());
}

#[test]
fn debits_are_taken_from_credits() {
    let amount = |is_signed, debit, credit| money(&debit_credit(is_signed), debit, credit).0;
    assert_eq!([amount(None, "3", " "), amount(None, "", "2"), amount(None, "-3", "0.00")], [-300, 200, 300]);
    assert_eq!([amount(Some(true), "-3", "1"), amount(None, "", "")], [-200, 0]);
    assert_refused(read(&debit_credit(None), "-92233720368547758.07", "1"), "too large");
    assert_refused(read(&debit_credit(None), "1 EUR", "1 USD"), "is in EUR");
}

#[test]
fn mostly_negative_debits_need_a_decision() {
    let mut tally = DebitTally::default();
    for (debit, is_accepted) in [("5", true), ("-5", true), ("0", true), ("-1", false)] {
        let mut part = DebitTally::default();
        part.add(read(&debit_credit(None), debit, "").unwrap().debit_sign);
        tally.merge(part);
        assert_eq!(tally.check(&debit_credit(None)).is_ok(), is_accepted);
    }
    assert!(tally.check(&debit_credit(Some(false))).is_ok());
}

#[test]
fn a_sign_column_gives_the_direction() {
    let sign = SignColumn::new("b".into(), vec!["S".into(), "Débit".into()], vec!["H".into()]).unwrap();
    let signed = TransactionSettings { sign: Some(sign), ..settings() };
    let amounts = [("5", "s"), ("5", "DÉBIT"), ("-5", "S"), ("5", " H ")].map(|(a, b)| money(&signed, a, b).0);
    assert_eq!(amounts, [-500, -500, -500, 500]);
    assert_refused(read(&signed, "5", ""), "sign_values");
    assert_refused(read(&signed, "-5", "H"), "contradicts");
    assert_eq!(money(&TransactionSettings { invert_sign: true, ..signed.clone() }, "5", "S").0, 500);
    assert!(SignColumn::new("b".into(), vec!["S".into()], vec!["s".into()]).is_err());

    let (cells, scratch) = (["Total", "-5", ""].map(Cell::text), Bump::new());
    let total = Grid::of_one_row(&cells, &scratch).row(0);
    assert_eq!(["", "JPY"].map(|rows| reader(&signed).unwrap().read_amount(total, rows).unwrap().0), [-500, -5]);
}

#[test]
fn references_are_extracted_and_never_scientific() {
    let with_pattern = |pattern| TransactionSettings {
        ref_col: Some("b".into()),
        ref_pattern: Extractor::first_group(pattern).ok(),
        ..settings()
    };
    let reference = |pattern, text| read(&with_pattern(pattern), "1", text).unwrap().reference;
    assert_eq!(reference(r"INV-(\d+)|PO (\d+)", "paid PO 42, thanks"), "42");
    assert_eq!(reference(r"INV-\d+", "paid INV-7."), "INV-7");
    assert_eq!(reference(r"№( \d+)(-\d)?", "für № 7-1"), "7");
    assert_eq!(reference(r"INV-\d+", "rent"), "");
    assert_refused(read(&with_pattern(r"\d+"), "1", "4.41207E+15"), "scientific");
    assert_refused(
        read(&TransactionSettings { group_col: Some("b".into()), ..settings() }, "1", "1E+15"),
        "scientific",
    );
}
