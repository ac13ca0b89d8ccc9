//! The amount reader: its short cuts against its general path, and that against regular expressions and big integers.
//!
//! One byte chooses the marks and the multiplier. The rest is the cell.
#![no_main]

use std::sync::LazyLock;

use bumpalo::Bump;
use libfuzzer_sys::fuzz_target;
use num_bigint::{BigInt, BigUint};
use regex::Regex;
use tieout::value::fuzzing::{amount_column, amount_in_general};
use tieout::value::{AmountError, AmountFormat, BATCH_ROWS, Cell, CellKind, Currency, Multiplier, Rounded, Sign};

const MULTIPLIERS: [i64; 8] = [100, 1, 1000, 3, 100_000_000, 999_999_999_999, i64::MAX, -7];

/// What stands before and after the digits, in the spellings that the manual promises.
static PROMISED: LazyLock<Regex> = LazyLock::new(|| {
    let unit = r"(\$|€|£|R\$|zł|EUR|jpy)";
    let signed = [r"[-−–+]?U? ?#", "U ?[-−–+]#", "[-−–+]?# ?U", "U?# ?([-−–+]|DR|CR)", r"\(U?#\)"];
    Regex::new(&format!("^({})$", signed.join("|").replace('U', unit))).unwrap()
});

/// The digits and their marks, for each of the common formats.
static NUMBERS: LazyLock<[Regex; 8]> = LazyLock::new(|| {
    AmountFormat::COMMON.map(|format| {
        let mark = match format.thousands() {
            Some(' ') => "[ \u{a0}\u{202f}\u{2009}]".to_owned(),
            Some('\'') => "['’]".to_owned(),
            mark => mark.map_or(r"[^\s\S]".to_owned(), |mark| format!("[{mark}]")),
        };
        let whole = format!(r"\d*|\d{{1,3}}({mark}\d{{3}})+|\d{{1,2}}({mark}\d\d)+{mark}\d{{3}}");
        let pattern = format!(r"^(?<whole>{whole})(?<point>[{}](?<fraction>\d*))?$", format.decimal());
        Regex::new(&pattern.replace(r"\d", "[0-9]")).unwrap()
    })
});

fuzz_target!(|data: &[u8]| {
    let [choice, rest @ ..] = data else { return };
    let text = String::from_utf8_lossy(rest);
    let (marks, multiplier) = (usize::from(choice & 7), MULTIPLIERS[usize::from(choice >> 3 & 7)]);
    let format = AmountFormat::COMMON[marks];
    check_column(&format, &text, multiplier);
    for cell in [Cell::text(&text), Cell { text: &text, kind: CellKind::Number }] {
        let general = amount_in_general(&format, cell);
        assert_eq!(format.read(cell), general);
        if let Ok(amount) = general {
            assert_eq!(format.sign_of(cell), Some(amount.sign()));
            let scratch = Bump::new();
            let forced = format.read(format.with_sign(cell, Sign::Positive, &scratch).unwrap()).unwrap();
            let flip = if amount.sign() == Sign::Negative { -1 } else { 1 };
            assert_eq!(forced.to_minor(multiplier * flip), amount.to_minor(multiplier));
            assert_eq!(forced.currency(), amount.currency());
        }
    }

    let (cell, model) = (Cell::text(&text), Written::parse(text.trim(), marks));
    match (format.read(cell), model) {
        (Ok(amount), Some(model)) => {
            assert_eq!(amount.to_minor(multiplier), model.to_minor(multiplier));
            assert_eq!(amount.currency(), model.words().find_map(Currency::from_code));
        }
        (Ok(amount), None) => panic!("{amount:?} was read from digits that do not fit the marks"),
        (Err(error), model) => {
            let is_promised = model.is_some_and(|model| model.digits.len() <= 38 && PROMISED.is_match(&model.frame));
            assert!(!is_promised, "{error:?} for a spelling that the manual promises");
            assert!(format.explain(error, cell).help().is_some());
        }
    }
});

/// A column of the text and its pieces, of both kinds, under multipliers that change from row to row.
fn check_column(format: &AmountFormat, text: &str, first_multiplier: i64) {
    let pieces = text.char_indices().flat_map(|(at, _)| [&text[at..], &text[..at]]);
    let cells = pieces.flat_map(|text| [CellKind::Text, CellKind::Number].map(|kind| Cell { text, kind }));
    let cells = Vec::from_iter(cells.take(BATCH_ROWS));
    let multiplier = |at: usize| if at < 2 { first_multiplier } else { 10_i64.pow(((at + text.len()) % 9) as u32) };
    let minors = amount_column(format, &cells, &std::array::from_fn(|at| Multiplier::new(multiplier(at))));
    for (at, (cell, minor)) in cells.into_iter().zip(minors).enumerate() {
        if minor != AmountFormat::DECLINED {
            let general = amount_in_general(format, cell).map(|it| (it.to_minor(multiplier(at)), it.currency()));
            assert_eq!(general, Ok((Ok(Rounded { minor, was_rounded: false }), None)), "{cell:?} in row {at}");
        }
    }
}

struct Written {
    digits: String,
    decimals: u32,
    /// The text with `#` in place of the number.
    frame: String,
}

impl Written {
    /// `None` unless the text from its first digit to its last fits the marks.
    fn parse(text: &str, marks: usize) -> Option<Written> {
        let is_digit = |letter: char| letter.is_ascii_digit();
        let (mut start, mut end) = (text.find(is_digit)?, text.rfind(is_digit)? + 1);
        let decimal = AmountFormat::COMMON[marks].decimal();
        if let Some(before) = text[..start].strip_suffix(decimal) {
            // The dot of `Rs.500` is no decimal mark.
            let word = before.rsplit(|letter: char| !letter.is_alphabetic()).next()?;
            let is_sign = ["CR", "DR"].contains(&&*word.to_ascii_uppercase());
            let is_whole_word = ["", "R"].contains(&word) || is_sign || Currency::from_code(word).is_some();
            start -= usize::from(decimal != '.' || is_whole_word);
        }
        let has_point = text[start..end].contains(decimal);
        let has_last_point = !has_point && text[end..].starts_with(decimal);
        end += usize::from(has_last_point);
        let number = NUMBERS[marks].captures(&text[start..end])?;

        let whole = &number["whole"];
        let group_marks = whole.chars().filter(|letter| !is_digit(*letter)).count();
        let is_grouped_zero = whole.starts_with('0') && group_marks == 1 && number.name("point").is_none();
        let is_dash_for_decimals = has_last_point && text[end..].starts_with(['-', '−', '–']);
        (!is_grouped_zero && !is_dash_for_decimals && !text.contains('#')).then(|| Written {
            digits: text.matches(is_digit).collect(),
            decimals: number.name("fraction").map_or(0, |fraction| fraction.len() as u32),
            frame: format!("{}#{}", &text[..start], &text[end..]),
        })
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.frame.split(|letter: char| !letter.is_alphabetic())
    }

    fn to_minor(&self, multiplier: i64) -> Result<Rounded, AmountError> {
        let is_negative =
            self.frame.contains(['-', '−', '–', '(']) || self.words().any(|word| word.eq_ignore_ascii_case("DR"));
        let product = self.digits.parse::<BigUint>().unwrap() * multiplier.unsigned_abs();
        let divisor = BigUint::from(10_u8).pow(self.decimals);
        let size = BigInt::from((&product * 2_u8 + &divisor) / (&divisor * 2_u8));
        let minor = if is_negative != (multiplier < 0) { -size } else { size };
        let was_rounded = product % divisor != BigUint::ZERO;
        Ok(Rounded { minor: minor.try_into().map_err(|_| AmountError::TooLarge)?, was_rounded })
    }
}
