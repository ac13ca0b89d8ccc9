//! The grammar of an amount: digits with their marks, and around them at most one sign, one symbol and one ISO code.

use std::ops::Range;

use super::number::{PlainNumber, count_digits, split_exponent};
use super::{AmountError, AmountFormat, Currency};

/// Currency symbols that are words. Single letters that could mean thousands, millions, debit or credit are left out.
const SYMBOL_WORDS: [&str; 27] = [
    "Bs", "Fr", "Ft", "KM", "Kč", "Ksh", "KSh", "Kr", "R", "RM", "Rp", "Rs", "SFr", "TL", "din", "fr", "kn", "kr",
    "lei", "zł", "грн", "лв", "руб", "元", "円", "원", "đ",
];

/// An amount taken apart.
pub(super) struct Spelling<'a> {
    pub number: PlainNumber<'a>,
    pub has_exponent: bool,
    pub currency: Option<Currency>,
    /// Where the sign stands in the text, and the parenthesis that closes it. Empty if there is none.
    pub sign: Range<usize>,
    pub closing: Range<usize>,
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    has_symbol: bool,
    found: Spelling<'a>,
}

impl<'a> Spelling<'a> {
    /// `text` is trimmed.
    pub fn scan(text: &'a str, format: &AmountFormat) -> Result<Spelling<'a>, AmountError> {
        if text.is_empty() {
            return Err(AmountError::Empty);
        }
        let number = PlainNumber { is_negative: false, whole: &[], fraction: &[], exponent: 0 };
        let found = Spelling { number, has_exponent: false, currency: None, sign: 0..0, closing: 0..0 };
        let mut scanner = Scanner { text, at: 0, has_symbol: false, found };
        while !scanner.is_at_digits(format.decimal) {
            scanner.take_affix()?;
        }
        scanner.take_digits(format)?;
        while scanner.at < text.len() {
            scanner.take_affix()?;
        }
        if scanner.is_in_parentheses() { Err(AmountError::NotANumber) } else { Ok(scanner.found) }
    }
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn is_at_digits(&self, decimal: u8) -> bool {
        match self.rest() {
            [b'0'..=b'9', ..] => true,
            [mark, b'0'..=b'9', ..] => *mark == decimal,
            _ => false,
        }
    }

    fn is_after_digits(&self) -> bool {
        self.found.number.whole.len() + self.found.number.fraction.len() > 0
    }

    fn is_in_parentheses(&self) -> bool {
        &self.text[self.found.sign.clone()] == "(" && self.found.closing.is_empty()
    }

    fn take_digits(&mut self, format: &AmountFormat) -> Result<(), AmountError> {
        let bytes = self.rest();
        let first_len = count_digits(bytes);
        let (mut end, mut mark_count, mut last_len) = (first_len, 0, 0);
        // Groups between the first and the last have three digits each, or two each as in lakh and crore.
        let (mut fits_threes, mut fits_lakh) = (first_len <= 3, first_len <= 2);
        while let mark_len @ 1.. = format.thousands_len(&bytes[end..])
            && let group_len @ 1.. = count_digits(&bytes[end + mark_len..])
        {
            if mark_count > 0 {
                fits_threes &= last_len == 3;
                fits_lakh &= last_len == 2;
            }
            (end, mark_count, last_len) = (end + mark_len + group_len, mark_count + 1, group_len);
        }
        let (whole, mut rest) = bytes.split_at(end);
        let has_decimal_mark = rest.first() == Some(&format.decimal);
        // Nobody groups 123 as `0,123`: that mark is a decimal one.
        let is_fraction = mark_count == 1 && whole[0] == b'0' && !has_decimal_mark;
        if mark_count > 0 && (last_len != 3 || !(fits_threes || fits_lakh) || is_fraction) {
            return Err(AmountError::Marks);
        }
        self.found.number.whole = whole;
        if has_decimal_mark {
            (self.found.number.fraction, rest) = rest[1..].split_at(count_digits(&rest[1..]));
            let after = &self.text[self.text.len() - rest.len()..];
            if self.found.number.fraction.is_empty() && after.starts_with(is_minus) {
                return Err(AmountError::DashForDecimals);
            }
        }
        if let Some((exponent, after)) = split_exponent(rest) {
            (self.found.number.exponent, self.found.has_exponent, rest) = (exponent, true, after);
        }
        self.at = self.text.len() - rest.len();
        Ok(())
    }

    /// Takes one space, sign, parenthesis, symbol or code.
    fn take_affix(&mut self) -> Result<(), AmountError> {
        let rest = &self.text[self.at..];
        let first = rest.chars().next().ok_or(AmountError::NotANumber)?;
        let span = self.at..self.at + first.len_utf8();
        self.at = span.end;
        match first {
            '+' => self.set_sign(span, false),
            '(' if !self.is_after_digits() => self.set_sign(span, true),
            ')' if self.is_after_digits() && self.is_in_parentheses() => {
                self.found.closing = span;
                Ok(())
            }
            '0'..='9' | '.' | ',' | '\'' | '’' => Err(AmountError::Marks),
            _ if is_minus(first) => self.set_sign(span, true),
            _ if is_symbol(first) => self.set_symbol(),
            _ if first.is_whitespace() => Ok(()),
            _ if first.is_alphabetic() => {
                self.at = span.start + rest.find(|next: char| !next.is_alphabetic()).unwrap_or(rest.len());
                self.take_word(span.start..self.at)
            }
            _ => Err(AmountError::NotANumber),
        }
    }

    fn take_word(&mut self, span: Range<usize>) -> Result<(), AmountError> {
        let (word, after) = (&self.text[span.clone()], &self.text[span.end..]);
        let is_debit = word.eq_ignore_ascii_case("DR");
        if is_debit || word.eq_ignore_ascii_case("CR") {
            self.set_sign(span, is_debit)
        } else if let Some(currency) = Currency::from_code(word) {
            self.found.currency.replace(currency).map_or(Ok(()), |_| Err(AmountError::NotANumber))
        } else if is_country(word, after, self.is_after_digits()) {
            Ok(())
        } else if SYMBOL_WORDS.contains(&word) {
            // The dot of `Rs.500` ends the abbreviation. `R` is none, so `R.50` is fifty cents.
            self.at += usize::from(word != "R" && after.starts_with('.'));
            self.set_symbol()
        } else {
            Err(AmountError::NotANumber)
        }
    }

    fn set_sign(&mut self, span: Range<usize>, is_negative: bool) -> Result<(), AmountError> {
        self.found.number.is_negative = is_negative;
        if std::mem::replace(&mut self.found.sign, span).is_empty() { Ok(()) } else { Err(AmountError::TwoSigns) }
    }

    fn set_symbol(&mut self) -> Result<(), AmountError> {
        if std::mem::replace(&mut self.has_symbol, true) { Err(AmountError::NotANumber) } else { Ok(()) }
    }
}

/// Whether `word` is the country in `US$`, `R$` or `CN¥`.
fn is_country(word: &str, after: &str, is_after_digits: bool) -> bool {
    // `5K$` and `5M$` are thousands and millions, and `5B$` may be billions.
    let is_magnitude = is_after_digits && matches!(word, "K" | "M" | "MM" | "B" | "G" | "T");
    after.starts_with(['$', '£', '¥'])
        && word.len() <= 3
        && word.bytes().all(|byte| byte.is_ascii_uppercase())
        && !is_magnitude
}

fn is_minus(character: char) -> bool {
    matches!(character, '-' | '\u{2212}' | '\u{2013}')
}

/// Currency signs, less the cent sign: `50¢` is not 50.
fn is_symbol(character: char) -> bool {
    matches!(character, '$' | '£' | '¤' | '¥' | '֏' | '؋' | '৳' | '฿' | '៛' | '﷼' | '＄' | '￡' | '￥' | '￦')
        || ('\u{20a0}'..='\u{20c1}').contains(&character)
}
