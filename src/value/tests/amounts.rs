use bumpalo::Bump;
use proptest::prelude::*;
use rust_decimal::RoundingStrategy;

use super::seeded;
use crate::value::AmountError::*;
use crate::value::*;

fn marks(decimal: &str, thousands: &str) -> AmountFormat {
    AmountFormat::new(Some(decimal), Some(thousands)).unwrap()
}

fn cents(format: AmountFormat, text: &str) -> Result<i64, AmountError> {
    Ok(format.read(Cell::text(text))?.to_minor(100)?.minor)
}

#[test]
fn reads_every_spelling_of_a_sign_and_a_currency() {
    let negative =
        "-5|(5)|5-|5 DR|5dr|DR 5|−5|–5|-$5|$-5|($5.00)|$(5)|$ (5)|- 5 €|5 €-|USD -5|(5 usd)|-R$ 5|-5 zł|-5 kr.";
    let positive =
        "5|+5|5+|5CR| 5\u{a0}|5.|005|US$5|£5|5 EUR|EUR5|5EUR|Rs.5|$5 USD|₹ 5|5.000000000000000000000000000000000000000";
    for (texts, expected) in [(negative, -500), (positive, 500), (".5|$.50|R.50", 50), ("-0|(0.00)", 0)] {
        for text in texts.split('|') {
            assert_eq!(cents(marks(".", ","), text), Ok(expected), "{text}");
        }
    }
    let code = |text| AmountFormat::default().read(Cell::text(text)).unwrap().currency().map(Currency::code);
    assert_eq!((code("5 chf"), code("$5")), (Some("CHF"), None));
}

#[test]
fn refuses_what_could_be_misread() {
    for (texts, error) in [
        ("| ", Empty),
        ("-|abc|5K|5M$|5 D|5 C|50¢|5%|(5|5)|()5|5 USD EUR|$5€|NaN|0x10|5 XYZ|５", NotANumber),
        (".|12,50|1,2345|1234,567|0,123|,123|1,,234|1,234,|1.234,56|1.2.3|1 234|123,45,678|1,234,56,789|1-2", Marks),
        ("--5|(-5)|-5-|-5 DR|+5 CR|(5) CR", TwoSigns),
        ("5.-|CHF 5.–", DashForDecimals),
        ("1e3|1.2E+07", Exponent),
        ("92233720368547758.08|-92233720368547758.09", TooLarge),
        ("1234567890123456789012345678901234567890", TooManyDigits),
    ] {
        for text in texts.split('|') {
            assert_eq!(cents(marks(".", ","), text), Err(error), "{text}");
        }
    }
    assert_eq!(cents(marks(".", ""), "-92233720368547758.08"), Ok(i64::MIN));
    assert_eq!(cents(marks(".", ""), "1,250"), Err(Marks));
    assert_eq!(cents(marks(",", "."), "1.5"), Err(Marks));
}

#[test]
fn reads_groups_of_three_and_lakhs() {
    for (decimal, thousands, text) in [
        (".", ",", "1,234,567.89"),
        (".", ",", "12,34,567.89"),
        (".", ",", "1234567.89"),
        ("", ".", "1.234.567,89"),
        (",", " ", "1\u{a0}234\u{202f}567,89 €"),
        (",", "\u{a0}", "1 234 567,89"),
        (".", "'", "1’234'567.89"),
    ] {
        assert_eq!(cents(marks(decimal, thousands), text), Ok(123_456_789), "{text}");
    }
    for (decimal, thousands) in [(",", ","), (" ", ""), ("-", ""), (".", "1"), ("..", "")] {
        assert!(AmountFormat::new(Some(decimal), Some(thousands)).is_err(), "{decimal} {thousands}");
    }
}

#[test]
fn number_cells_ignore_the_marks() {
    let read = |text| marks(",", ".").read(Cell { text, kind: CellKind::Number })?.to_minor(100);
    assert_eq!(read("1.234"), Ok(Rounded { minor: 123, was_rounded: true }));
    assert_eq!(read("-1.5e3"), Ok(Rounded { minor: -150_000, was_rounded: false }));
    assert_eq!(read("5.551115123125783e-17"), Ok(Rounded { minor: 0, was_rounded: true }));
    assert_eq!(read("1e999999999999999999999"), Err(TooManyDigits));
}

#[test]
fn errors_suggest_the_marks_that_fit() {
    let help = |text| AmountFormat::default().explain(Marks, Cell::text(text)).help().unwrap().to_owned();
    assert!(help("1.234,56").ends_with(r#"set decimal: "," and thousands: ".""#));
    assert!(help("1,250").ends_with(r#"decimal: "." and thousands: ",", or decimal: "," and no thousands"#));
}

#[test]
fn signs_are_judged_by_digits_and_forced_without_touching_them() {
    let (format, scratch) = (marks(".", ","), Bump::new());
    let signs = ["1e999", "1e-999", "(1e5)", "-0.0e9", "(0)", "inf"].map(|text| format.sign_of(Cell::text(text)));
    assert_eq!(signs.map(|sign| sign.map(|sign| sign as i8)), [Some(1), Some(1), Some(-1), Some(0), Some(0), None]);
    for (text, positive, negative) in [
        ("(1,234.50)", "1,234.50", "-1,234.50"),
        ("+007", "007", "-007"),
        ("5 DR", "5", "-5"),
        ("USD -5", "USD 5", "-USD 5"),
        ("-0.00", "0.00", "0.00"),
        ("1e-3", "1e-3", "-1e-3"),
        ("(4 kr)SEK", "4 kr SEK", "-4 kr SEK"),
    ] {
        let force = |sign| format.with_sign(Cell::text(text), sign, &scratch).unwrap().text;
        assert_eq!((force(Sign::Positive), force(Sign::Negative)), (positive, negative));
    }
}

#[test]
fn the_currency_table_holds_every_iso_code() {
    for slot in 0..26 * 26 * 26_u32 {
        let code: String =
            [slot / 676, slot / 26 % 26, slot % 26].map(|at| char::from(b'A' + at as u8)).iter().collect();
        assert_eq!(Currency::from_code(&code).is_some(), iso_currency::Currency::from_code(&code).is_some(), "{code}");
    }
    let multipliers = ["usd", "JPY", "BHD", "XAU", "U$D", "€"].map(Currency::multiplier_of);
    assert_eq!(multipliers, [Some(100), Some(1), Some(1000), None, None, None]);
}

#[test]
fn the_short_cut_agrees_with_the_grammar_on_every_short_text() {
    let mut taken = 0;
    for len in 1..=8 {
        for choice in 0..4_u32.pow(len) {
            let text: String = (0..len).map(|at| ['0', '7', '.', ','][(choice >> (2 * at)) as usize & 3]).collect();
            for format in [marks(".", ","), marks(",", "")] {
                if let Some(amount) = format.read_bare(Cell::text(&text)) {
                    assert_eq!(format.read_spelled(Cell::text(&text)), Ok(amount), "{text}");
                    taken += 1;
                }
            }
        }
    }
    assert!(taken > 1000);
}

#[test]
fn a_column_of_ordinary_amounts_takes_the_short_cut() {
    let cells = ["0", "-1.5", "1,234.56", "99999999.99", "1.005", "$5"].map(Cell::text);
    let minors = marks(".", ",").read_column(Cells::copied(&cells, &Bump::new()), &[Multiplier::new(100); BATCH_ROWS]);
    assert_eq!(minors[..6], [0, -150, 123_456, 9_999_999_999, AmountFormat::DECLINED, AmountFormat::DECLINED]);
}

#[test]
fn the_short_cut_for_signs_and_symbols_agrees_with_the_grammar() {
    let affixes = ["", "-", "+", "(", ")", "$", "£", "€", " €", " ", " CR", " DR", "($", "-$", "$-", "(-", "-)", " €)"];
    let mut taken = 0;
    for (before, after) in affixes.iter().flat_map(|before| affixes.map(|after| (before, after))) {
        for digits in ["0.00", "12", "5.", ".5", "1,234.50", "1.234,50", "1 234,50", "0,123", "1e3", "1-2"] {
            let text = format!("{before}{digits}{after}");
            for format in AmountFormat::COMMON {
                if let Some(amount) = format.read_dressed(Cell::text(&text)) {
                    assert_eq!(format.read_spelled(Cell::text(&text)), Ok(amount), "{text}");
                    taken += 1;
                }
            }
        }
    }
    assert!(taken > 200);
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn the_short_cut_agrees_with_the_grammar(text in "-?[0-9]{0,9}([.,' :/é-][0-9]{3})?([.,][0-9]{0,9})?") {
        for format in AmountFormat::COMMON {
            if let Some(amount) = format.read_bare(Cell::text(&text)) {
                prop_assert_eq!(format.read_spelled(Cell::text(&text)), Ok(amount));
            }
        }
    }

    #[test]
    fn the_short_cut_for_long_fractions_agrees_with_the_grammar(
        text in "-?[0-9]{0,4}[.,][0-9]{10,18}[09e.-]?0?",
        kind in prop::sample::select(vec![CellKind::Text, CellKind::Number]),
    ) {
        let (cell, mut taken) = (Cell { text: &text, kind }, false);
        for format in AmountFormat::COMMON {
            if let Some(amount) = format.read_long(cell) {
                prop_assert_eq!(format.read_spelled(cell), Ok(amount));
                taken = true;
            }
        }
        let is_float = text.len() <= 20 && text.parse::<f64>().is_ok() && !text.contains('e');
        prop_assert!(taken || !is_float || text.trim_start_matches('-').starts_with('.'));
    }

    #[test]
    fn a_column_is_read_as_its_cells_are(
        rows in prop::collection::vec(
            (
                "-?[0-9]{0,9}([.,' -][0-9]{3})?([.,][0-9]{0,3}[0-9]{0,6})?",
                prop::sample::select(vec![CellKind::Text, CellKind::Number]),
                prop::sample::select(vec![1, 3, 20, 100, 1000, 10_000_000, 100_000_000]),
            ),
            0..20,
        ),
    ) {
        let cells: Vec<_> = rows.iter().map(|(text, kind, _)| Cell { text, kind: *kind }).collect();
        let multipliers = std::array::from_fn(|at| Multiplier::new(rows.get(at).map_or(1, |row| row.2)));
        for format in AmountFormat::COMMON {
            for ((&cell, row), minor) in cells.iter().zip(&rows).zip(format.read_column(Cells::copied(&cells, &Bump::new()), &multipliers)) {
                if minor != AmountFormat::DECLINED {
                    let expected = format.read_spelled(cell).and_then(|amount| amount.to_minor(row.2));
                    prop_assert_eq!(expected, Ok(Rounded { minor, was_rounded: false }), "{}", cell.text);
                }
            }
        }
    }

    #[test]
    fn minor_units_agree_with_decimal_arithmetic(
        text in "-?[0-9]{1,10}\\.[0-9]{0,11}[05]?",
        multiplier in prop::sample::select(vec![1, 3, 100, 1000, 999_999]),
    ) {
        let decimal = Decimal::from_str_exact(&text).unwrap();
        let exact = decimal * Decimal::from(multiplier);
        let whole = exact.round_dp_with_strategy(0, RoundingStrategy::MidpointAwayFromZero);
        let amount = AmountFormat::default().read(Cell::text(&text)).unwrap();
        let expected = Rounded { minor: whole.try_into().unwrap(), was_rounded: whole != exact };
        prop_assert_eq!((amount.to_minor(multiplier), amount.to_decimal()), (Ok(expected), Ok(decimal)));
    }

    #[test]
    fn any_text_is_refused_or_keeps_its_size_under_a_forced_sign(
        text in "([-+()$€−., ’]|kr|DR|USD|US|R|e|\\PC){0,3}[0-9.,]{1,5}([-+()$€−., ]|kr|CR|EUR|e5|\\PC){0,3}",
    ) {
        let scratch = Bump::new();
        for format in [marks(".", ","), marks(",", " ")] {
            let cell = Cell::text(&text);
            match format.read(cell) {
                Ok(amount) => {
                    let forced = format.read(format.with_sign(cell, Sign::Negative, &scratch).unwrap()).unwrap();
                    prop_assert_eq!(forced.to_decimal().unwrap(), -amount.to_decimal().unwrap().abs());
                    prop_assert_eq!(forced.currency(), amount.currency());
                }
                Err(error) => prop_assert!(format.explain(error, cell).help().is_some()),
            }
        }
    }
}
