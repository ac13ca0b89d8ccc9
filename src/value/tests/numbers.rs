use proptest::prelude::*;

use super::seeded;
use crate::value::*;

fn is_within(left: &str, right: &str, tolerance: &str) -> bool {
    let parse = |text| PlainNumber::parse(text).unwrap();
    parse(left).is_within(&parse(right), parse(tolerance).to_decimal().unwrap())
}

#[test]
fn knows_a_plain_number() {
    for text in ["+5", "5.", ".5e1", "005", "50E-1", "0.0_05e3", " 5 "] {
        assert_eq!(PlainNumber::parse(text).unwrap().to_decimal(), Some(Decimal::from(5)), "{text}");
    }
    for text in [
        "",
        ".",
        "-",
        "1,000",
        "$5",
        "0x10",
        "NaN",
        "inf",
        "_1",
        "1_",
        "1__0",
        "1e",
        "e1",
        "1 0",
        "1e999999999999999999",
    ] {
        assert!(PlainNumber::parse(text).is_none(), "{text}");
    }
    assert_eq!(PlainNumber::parse("0.12345678901234567890123456789012").unwrap().to_decimal(), None);
}

#[test]
fn tolerance_is_inclusive_and_exact_at_any_size() {
    assert!(is_within("0.1", "0.4", "0.3"));
    assert!(!is_within("0.1", "0.4000000000000000000000000000000000000000000001", "0.3"));
    assert!(!is_within(
        "1234567890123456789012345678901234567890123",
        "1234567890123456789012345678901234567890124",
        "0.9"
    ));
    assert!(is_within("1e9999999999", "10e9999999998", "0"));
    assert!(is_within("1", "1e-9999999999", "1"));
    assert!(!is_within("1", "-1e-9999999999", "1"));
}

#[test]
fn spots_shortened_ids_and_no_others() {
    for text in ["4.41207E+15", "4,41207E+15", "1E+15", "4.41207e+15", "1.2345E12", "1.2E-05", "-4.41207E+15"] {
        assert!(is_scientific(text), "{text}");
    }
    for text in ["", "1", "12E45", "1E5", "1E-23", "1.5", "1.E5", "A.1E+15", "1.2E+15X", "1.2E2026", "12.5E+3"] {
        assert!(!is_scientific(text), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    /// Adding 10^45 to both sides changes no gap, and forces the comparison by digits.
    #[test]
    fn tolerance_agrees_with_integers(left in -1100..1100_i64, gap in -120..120_i64, slack in -2..3_i64) {
        let (right, tolerance) = (left + gap, (gap.abs() + slack).max(0));
        let expected = gap.abs() <= tolerance;
        let text = |hundredths| Decimal::new(hundredths, 2).normalize().to_string();
        prop_assert_eq!(is_within(&text(left), &text(right), &text(tolerance)), expected);
        let long = |hundredths: i64| match hundredths {
            0.. => format!("1{hundredths:047}e-2"),
            _ => format!("{}{}e-2", "9".repeat(42), 100_000 + hundredths),
        };
        prop_assert_eq!(is_within(&long(left), &long(right), &text(tolerance)), expected);
    }
}
