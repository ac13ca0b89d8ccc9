//! Worked values for each standardizer, and the promises that all of them make.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Stands for "the value is kept" in a table of expected results.
const KEPT: &str = "";

fn rule(name: &str, option: Option<(&str, &str)>) -> Result<Standardizer> {
    Standardizer::new(name, &Vec::from_iter(option.map(|(name, value)| (name.to_owned(), value.to_owned()))))
}

fn output(rule: &mut Standardizer, text: &str) -> String {
    rule.apply(text, &Bump::new()).0.to_owned()
}

#[track_caller]
fn check(name: &str, option: Option<(&str, &str)>, table: &[(&str, &str)]) {
    let (mut rule, scratch) = (rule(name, option).unwrap(), Bump::new());
    for &(input, expected) in table {
        let expected = match expected {
            KEPT => (input, Status::Kept),
            _ if expected == input => (input, Status::Unchanged),
            _ => (expected, Status::Changed),
        };
        assert_eq!(rule.apply(input, &scratch), expected, "{name} of {input:?}");
    }
}

#[test]
fn mistakes_in_a_rule_are_named() {
    for (name, option, expected) in [
        ("upercase", None, "did you mean \"uppercase\""),
        ("phone", Some(("country", "US")), "default_country"),
        ("name", Some(("locale", "de-DE")), "there are no options"),
        ("strip", None, "pattern is required"),
        ("strip", Some(("pattern", "(")), "not a regular expression"),
        ("email", Some(("strip_subaddress", "maybe")), "\"true\", \"false\""),
        ("phone", Some(("default_country", "UK")), "GB"),
        ("phone", Some(("default_country", "é")), "GB"),
        ("phone", Some(("default_country", "001")), "GB"),
        ("date", Some(("locale", "fr-CA")), "en-GB"),
    ] {
        let message = rule(name, option).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn case_follows_unicode() {
    check("titlecase", None, &[("DON'T 'STOP'", "Don't 'Stop'"), ("ǆungla ßa ﬁn", "ǅungla Ssa Fin"), ("ΑΣ", "Ας")]);
    check("sentencecase", None, &[("(OK) A.B! \"ÉH\"", "(Ok) a.b! \"Éh\"")]);
}

#[test]
fn folding_spares_other_scripts_and_numbers() {
    check("unicode_fold", None, &[("Þórß e\u{301}", "THorss e"), ("йが", "йが"), ("10²", KEPT), ("\u{200b}", KEPT)]);
}

#[test]
fn names() {
    check(
        "name",
        None,
        &[
            ("mckay ,ann j.", "McKay, Ann J"),
            ("ST. LUKE & CO.", "Saint Luke & Company"),
            ("van lee-o’hara dr", "Van Lee-O'Hara Dr"),
            ("ana DE LA cruz phd", "Ana de la Cruz PhD"),
            ("123", KEPT),
        ],
    );
    check(
        "nickname_expand",
        None,
        &[
            ("Hale,  liz M", "Hale,  elizabeth M"),
            ("DOUG HALE", "DOUGLAS HALE"),
            ("Bob-Anne", "Bob-Anne"),
            ("Ian", "Ian"),
            ("Hale, Chris", KEPT),
        ],
    );
}

#[test]
fn emails() {
    check(
        "email",
        None,
        &[
            ("MAILTO:A.B+c@GoogleMail.com", "ab@gmail.com"),
            ("\"Hale, A\" <a+b@me.com>", "a@icloud.com"),
            ("shop@ann.fastmail.com", "ann@fastmail.com"),
            ("Shop@a+b.fastmail.com", "shop@a+b.fastmail.com"),
            ("a@example.org, B <b@example.org>", KEPT),
            ("a@example..org", KEPT),
            ("a@localhost", KEPT),
        ],
    );
}

#[test]
fn phones() {
    check(
        "phone",
        Some(("default_country", "GB")),
        &[
            ("+44 (0)20 7946 0958 Ext. 7", "+442079460958;ext=7"),
            ("00 39 06 0000 0123", "+390600000123"),
            ("0800 FLOWERS", KEPT),
            ("+1 555 0100", KEPT),
        ],
    );
}

#[test]
fn dates() {
    check(
        "date",
        None,
        &[
            (" June  2nd, 1999 ", "1999-06-02"),
            ("1-jan-69", "1969-01-01"),
            ("20240229 12:05 am", "2024-02-29T00:05:00"),
            ("12/31/2024 1:02:03.50 PM-05:00", "2024-12-31T13:02:03.50-05:00"),
            ("2024-01-01T00:00Z", "2024-01-01T00:00:00Z"),
            ("05/06/2024", KEPT),
            ("2024-01/02", KEPT),
            ("4 Mar 10:30", KEPT),
            ("2024-01-01 24:00", KEPT),
            ("0999-01-01", KEPT),
            ("45000", KEPT),
        ],
    );
}

#[test]
fn addresses() {
    check(
        "address_line",
        None,
        &[
            ("12 1/2 w 5th xing #3", "12 1/2 WEST 5TH CROSSING # 3"),
            ("5th ave s.w.", "5TH AVENUE SOUTHWEST"),
            ("9 Elm St Bldg 2 Apt ##1", "9 ELM STREET BUILDING 2 APARTMENT 1"),
            ("9 St N", "9 ST N"),
            ("9 St Paul N", "9 SAINT PAUL NORTH"),
            ("1 Elm Pkwy", "1 ELM PARKWAY"),
            ("Post Office Box #9", "PO BOX 9"),
            ("12", KEPT),
        ],
    );
    check(
        "address",
        None,
        &[
            ("1 Elm Rd\nFt Gay, West Virginia 255141234, USA", "1 ELM ROAD, FORT GAY, WV 25514-1234"),
            ("PO Box 9 Reno NV 89501", "PO BOX 9, RENO, NV 89501"),
            ("1 Elm Rd, Reno, Nevada", "1 ELM ROAD, RENO, NV"),
            ("1 Elm Rd N Reno NV 89501", KEPT),
            ("1 Elm Rd, Apt 2, Reno", KEPT),
            ("USA", KEPT),
            ("4 Elm Rd USA, USA", "4 ELM ROAD"),
        ],
    );
    let scratch = Bump::new();
    let (.., parts) = rule("address", None).unwrap().apply_with_parts("1 n elm rd se fl 2, reno nv 89501", &scratch);
    assert_eq!(parts, ["1", "NORTH", "ELM", "ROAD", "SOUTHEAST", "FLOOR 2", "", "RENO", "NV", "89501", ""]);
}

/// Any Unicode, mixed with the pieces that lead deep into each parser.
fn awkward_text() -> impl Strategy<Value = String> {
    const PIECES: &str = " | | |,|.|-|/|#|@|+|<|>|'|’|\n|:|1|0|12|2024|62701|202555|Σ|ß|İ|é|\u{301}|²|\u{a0}|\u{200b}|\
                          mc|St |Apt |PO Box | N | IL |USA|Mar|x|ext|Bob|gmail.com|T| PM";
    let piece = proptest::sample::select(PIECES.split('|').collect::<Vec<_>>()).prop_map(String::from);
    let any_piece = prop_oneof![8 => piece, 1 => any::<char>().prop_map(String::from)];
    proptest::collection::vec(any_piece, 0..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_value_is_lost(text in awkward_text()) {
        let scratch = Bump::new();
        for info in STANDARDIZERS {
            let option = match info.name {
                "strip" => Some(("pattern", r"\d")),
                "phone" => Some(("default_country", "DE")),
                _ => None,
            };
            let (value, status, parts) = rule(info.name, option).unwrap().apply_with_parts(&text, &scratch);
            prop_assert_eq!(status == Status::Changed, value != text, "{}", info.name);
            prop_assert!(value == text || !value.trim().is_empty(), "{}", info.name);
            prop_assert!(status != Status::Kept || parts == [text.as_str(); 11], "{}", info.name);
        }
    }

    #[test]
    fn case_agrees_with_the_standard_library(text in awkward_text()) {
        prop_assert_eq!(output(&mut rule("uppercase", None).unwrap(), &text), text.to_uppercase());
        prop_assert_eq!(output(&mut rule("lowercase", None).unwrap(), &text), text.to_lowercase());
    }

    #[test]
    fn caseless_folding_is_the_chain_of_fold_and_uppercase(text in awkward_text()) {
        let mut caseless = String::new();
        crate::rules::fold::fold_caseless(&text, &mut caseless);
        prop_assume!(!caseless.trim().is_empty());
        prop_assert_eq!(caseless, output(&mut rule("unicode_fold", None).unwrap(), &text).to_uppercase());
    }
}

#[test]
fn strip_agrees_with_the_regex_crate() {
    for pattern in
        [r"\D", "-", "[ -]+", r"\d*", r"\d*?", "(?i)a", "^0+", r"\d{2}", "a|ab", r"(\s)?", r"\b0", "(?:0*?)+"]
    {
        let (mut rule, model) =
            (rule("strip", Some(("pattern", pattern))).unwrap(), regex::Regex::new(pattern).unwrap());
        for text in ["00a1-A 23", "ab 0é0 -7", "12-0"] {
            assert_eq!(output(&mut rule, text), model.replace_all(text, ""), "{pattern}");
        }
    }
}
