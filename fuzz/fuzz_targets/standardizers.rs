//! The standardizers, against what the manual promises of each, and against another library where one does the same.
//!
//! One byte chooses the rule. The rest is the value; for `strip` and extraction, a pattern, a zero byte and the value.
#![no_main]

use std::sync::{LazyLock, Mutex};

use bumpalo::Bump;
use libfuzzer_sys::fuzz_target;
use regex::Regex;
use tieout::rules::Extractor;
use tieout::rules::standardize::{STANDARDIZERS, Standardizer, Status};

const OPTIONS: [(&str, &str, &str); 9] = [
    ("email", "strip_subaddress", "true"),
    ("phone", "default_country", "US"),
    ("phone", "default_country", "GB"),
    ("phone", "default_country", "IT"),
    ("phone", "default_country", "AR"),
    ("phone", "default_country", "BR"),
    ("date", "locale", "en-US"),
    ("date", "locale", "de-DE"),
    ("strip", "pattern", r"\D"),
];

/// Each rule as it is built, and a copy that has seen every earlier value.
static RULES: LazyLock<Vec<(Standardizer, Mutex<Standardizer>)>> = LazyLock::new(|| {
    let bare = STANDARDIZERS.iter().filter_map(|info| Standardizer::new(info.name, &[]).ok());
    let set = OPTIONS.iter().map(|(name, option, value)| with_option(name, option, value).unwrap());
    bare.chain(set).map(|rule| (rule.clone(), Mutex::new(rule))).collect()
});

/// The shape of every value that a standardizer does not keep.
static SHAPES: LazyLock<[(&str, Regex); 5]> = LazyLock::new(|| {
    [
        ("email", r#"^[^@\s",;<>]+@[^@\s",;<>.]+(\.[^@\s",;<>.]+)+$"#),
        ("phone", r"^\+[1-9][0-9]{3,19}(;ext=[0-9]+)?$"),
        ("date", r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}(T[0-9:]{8}(\.[0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2})?)?$"),
        ("name", r"^[^\s@]+( [^\s@]+)*$"),
        ("address_line", r"^[^\s,a-z]+( [^\s,a-z]+)*$"),
    ]
    .map(|(name, shape)| (name, Regex::new(shape).unwrap()))
});

fn with_option(name: &str, option: &str, value: &str) -> tieout::Result<Standardizer> {
    Standardizer::new(name, &[(option.to_owned(), value.to_owned())])
}

fuzz_target!(|data: &[u8]| {
    let [choice, rest @ ..] = data else { return };
    let text = String::from_utf8_lossy(rest);
    match RULES.get(usize::from(*choice) % (RULES.len() + 1)) {
        Some((fresh, used)) => check(fresh.clone(), &mut used.lock().unwrap(), &text),
        None => text.split_once('\0').into_iter().for_each(|(pattern, text)| check_pattern(pattern, text)),
    }
});

fn check(mut rule: Standardizer, used: &mut Standardizer, text: &str) {
    let (name, scratch) = (rule.name(), Bump::new());
    let (value, status, parts) = rule.apply_with_parts(text, &scratch);
    let said = format!("{name} made {value:?} of {text:?}");
    assert_eq!(used.apply_with_parts(text, &scratch), (value, status, parts), "earlier values count: {said}");
    assert_eq!(status == Status::Changed, value != text, "{said}");
    if status == Status::Kept {
        return assert_eq!(parts, [text; 11], "{said}");
    }
    assert!(!value.trim().is_empty(), "{said}");
    assert!(SHAPES.iter().all(|(own, shape)| *own != name || shape.is_match(value)), "{said}");
    assert!(parts.iter().all(|part| value.contains(part)), "{said}, with {parts:?}");

    let digits = |text: &str| text.matches(|letter: char| letter.is_ascii_digit()).collect::<String>();
    match name {
        "uppercase" => assert_eq!(value, text.to_uppercase()),
        "lowercase" => assert_eq!(value, text.to_lowercase()),
        "date" => assert!(value[..10].parse::<jiff::civil::Date>().is_ok(), "{said}"),
        "email" | "phone" | "unicode_fold" => {}
        _ => assert_eq!(digits(value), digits(text), "{said}"),
    }
    // An accent on a period is no spelling of anything. An address drops the period, and the accent finds a new letter.
    static ACCENTED_PERIOD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.\pM").unwrap());
    if name.starts_with("address") && ACCENTED_PERIOD.is_match(text) {
        return;
    }
    // One side of a job is often in standard form already, and must then stay equal to the other.
    if ["email", "date", "nickname_expand", "address_line", "address"].contains(&name) {
        assert_eq!(rule.apply(value, &scratch).0, value, "{said}, and changes it again");
    }
}

fn check_pattern(pattern: &str, text: &str) {
    // Counted repeats make automata that take seconds to build.
    if pattern.len() > 24 || pattern.contains('{') {
        return;
    }
    let (Ok(mut rule), Ok(model)) = (with_option("strip", "pattern", pattern), Regex::new(pattern)) else { return };
    let stripped = model.replace_all(text, "");
    let expected = if stripped.trim().is_empty() { text } else { &stripped };
    assert_eq!(rule.apply(text, &Bump::new()).0, expected, "{pattern:?} on {text:?}");

    for group in 0..model.captures_len().min(3) {
        let expected = model.captures(text).and_then(|groups| groups.get(group)).map(|found| found.as_str());
        let found = Extractor::new(pattern, group, false).unwrap().extract(text);
        assert_eq!(found, expected, "group {group} of {pattern:?} on {text:?}");
    }
}
