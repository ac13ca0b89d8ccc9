//! How a source writes amounts: its two marks, the reader that applies them, and advice when they do not fit.

use bumpalo::Bump;

use super::amount_spelling::Spelling;
use super::{Amount, AmountError, Cell, CellKind, PlainNumber, Sign, amount_digits};
use crate::error::{Error, Result, quoted};

/// A decimal mark and, if digits are grouped, a thousands mark. The default is `.` and none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AmountFormat {
    pub(super) decimal: u8,
    pub(super) thousands: Option<u8>,
}

impl Default for AmountFormat {
    fn default() -> AmountFormat {
        AmountFormat::COMMON[0]
    }
}

impl AmountFormat {
    /// The formats in common use, plainest first.
    pub const COMMON: [AmountFormat; 8] = [
        AmountFormat { decimal: b'.', thousands: None },
        AmountFormat { decimal: b'.', thousands: Some(b',') },
        AmountFormat { decimal: b',', thousands: None },
        AmountFormat { decimal: b',', thousands: Some(b'.') },
        AmountFormat { decimal: b',', thousands: Some(b' ') },
        AmountFormat { decimal: b'.', thousands: Some(b' ') },
        AmountFormat { decimal: b'.', thousands: Some(b'\'') },
        AmountFormat { decimal: b',', thousands: Some(b'\'') },
    ];

    /// From the settings `decimal` and `thousands`. An empty one counts as unset.
    pub fn new(decimal: Option<&str>, thousands: Option<&str>) -> Result<AmountFormat> {
        let thousands = read_mark("thousands", thousands)?;
        let decimal = read_mark("decimal", decimal)?.unwrap_or(if thousands == Some(b'.') { b',' } else { b'.' });
        if decimal == b' ' {
            return Err(Error::config("decimal cannot be a space").with_help(r#"write "." or ",""#));
        }
        if thousands == Some(decimal) {
            let message = format!("decimal and thousands are both \"{}\"", char::from(decimal));
            return Err(Error::config(message).with_help("the two marks must differ"));
        }
        Ok(AmountFormat { decimal, thousands })
    }

    pub fn decimal(&self) -> char {
        char::from(self.decimal)
    }

    pub fn thousands(&self) -> Option<char> {
        self.thousands.map(char::from)
    }

    /// Reads a cell. A number cell is read as JSON writes it, whatever the marks are.
    #[inline]
    pub fn read(&self, cell: Cell<'_>) -> Result<Amount, AmountError> {
        self.read_bare(cell)
            .or_else(|| self.read_long(cell))
            .or_else(|| self.read_dressed(cell))
            .map_or_else(|| self.read_spelled(cell), Ok)
    }

    /// A short cut for up to 19 digits around a decimal mark, as a binary float prints: `731.1800000000001`.
    #[inline]
    pub(super) fn read_long(&self, cell: Cell<'_>) -> Option<Amount> {
        let (is_negative, text) = amount_digits::split_minus(cell.text.as_bytes());
        let mark = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (whole, [decimal, fraction @ ..]) = text.split_at(mark) else { return None };
        if *decimal != self.of_kind(cell.kind).decimal || whole.is_empty() || fraction.is_empty() || text.len() > 20 {
            return None;
        }
        let push = |sum: u64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + u64::from(byte - b'0'));
        let digits = fraction.iter().try_fold(whole.iter().try_fold(0, push)?, push)?.into();
        Some(Amount { digits, scale: fraction.len() as u32, is_negative, has_sign: is_negative, currency: None })
    }

    /// A short cut for the commonest signs and symbols around bare digits, as in `($12.00)`, `12,00 €` and `12.00-`.
    #[inline]
    pub(super) fn read_dressed(&self, cell: Cell<'_>) -> Option<Amount> {
        let (text, len) = (cell.text, cell.text.len());
        let (text, sign) = match text.as_bytes() {
            [b'(', .., b')'] => (&text[1..len - 1], Some(true)),
            [b'-', ..] => (&text[1..], Some(true)),
            [.., b'-'] => (&text[..len - 1], Some(true)),
            [.., b' ', mark @ (b'C' | b'D'), b'R'] => (&text[..len - 3], Some(*mark == b'D')),
            _ => (text, None),
        };
        let digits = text.strip_prefix(['$', '£', '€']).or_else(|| text.strip_suffix(" €")).unwrap_or(text);
        let [b'0'..=b'9', .., b'0'..=b'9'] = digits.as_bytes() else { return None };
        let amount = self.read_bare(Cell { text: digits, ..cell })?;
        Some(Amount { is_negative: sign == Some(true), has_sign: sign.is_some(), ..amount })
    }

    /// The short cut alone: `None` means only that [`AmountFormat::read`] must decide.
    #[inline(always)]
    pub(crate) fn read_bare(&self, cell: Cell<'_>) -> Option<Amount> {
        amount_digits::read(cell, self)
    }

    pub(super) fn read_spelled(&self, cell: Cell<'_>) -> Result<Amount, AmountError> {
        let spelling = self.scan(cell)?;
        if spelling.has_exponent && cell.kind != CellKind::Number {
            return Err(AmountError::Exponent);
        }
        Ok(Amount { has_sign: !spelling.sign.is_empty(), currency: spelling.currency, ..spelling.number.to_amount()? })
    }

    /// The cell as a number of any length, with or without an exponent; `None` if it is no number.
    pub fn number<'a>(&self, cell: Cell<'a>) -> Option<PlainNumber<'a>> {
        Some(self.scan(cell).ok()?.number)
    }

    /// The sign of whatever [`AmountFormat::number`] accepts, judged by its digits.
    #[inline]
    pub fn sign_of(&self, cell: Cell<'_>) -> Option<Sign> {
        self.read_bare(cell).map(|amount| amount.sign()).or_else(|| Some(self.number(cell)?.sign()))
    }

    /// The cell with its sign replaced: a leading minus for [`Sign::Negative`], else none, and none for zero.
    /// Digits and currency stay as written. `None` if the cell is no number.
    pub fn with_sign<'a>(&self, cell: Cell<'a>, sign: Sign, scratch: &'a Bump) -> Option<Cell<'a>> {
        let (text, spelling) = (cell.trimmed(), self.scan(cell).ok()?);
        let closing = if spelling.closing.is_empty() { text.len()..text.len() } else { spelling.closing };
        let (before, inside) = (&text[..spelling.sign.start], &text[spelling.sign.end..closing.start]);
        let after = &text[closing.end..];
        // Without a gap, `kr-.5` would become `kr.5`, which is five, and `(4 kr)SEK` would get one word for two.
        let needs_gap = before.ends_with(char::is_alphabetic) && !inside.starts_with(char::is_whitespace);
        let minus = if sign == Sign::Negative && spelling.number.sign() != Sign::Zero { "-" } else { "" };
        let inside = if before.is_empty() { inside.trim_start() } else { inside };
        let joins_words = inside.ends_with(char::is_alphabetic) && after.starts_with(char::is_alphabetic);
        let gap = |is_needed| if is_needed { " " } else { "" };
        let pieces = [minus, before, gap(needs_gap), inside, gap(joins_words), after];

        let joined = scratch.alloc_slice_fill_copy(pieces.iter().map(|piece| piece.len()).sum(), 0);
        joined.iter_mut().zip(pieces.iter().flat_map(|piece| piece.bytes())).for_each(|(slot, byte)| *slot = byte);
        Some(Cell { text: str::from_utf8(joined).ok()?.trim_end(), kind: cell.kind })
    }

    #[inline(always)]
    fn of_kind(&self, kind: CellKind) -> AmountFormat {
        if kind == CellKind::Number { AmountFormat::COMMON[0] } else { *self }
    }

    fn scan<'a>(&self, cell: Cell<'a>) -> Result<Spelling<'a>, AmountError> {
        Spelling::scan(cell.trimmed(), &self.of_kind(cell.kind))
    }

    /// The length of the thousands mark at the start of `bytes`, or 0.
    #[inline]
    pub(super) fn thousands_len(&self, bytes: &[u8]) -> usize {
        let starts = |mark: &str| if bytes.starts_with(mark.as_bytes()) { mark.len() } else { 0 };
        match self.thousands {
            Some(mark) if bytes.first() == Some(&mark) => 1,
            Some(b' ') => starts("\u{a0}") + starts("\u{202f}") + starts("\u{2009}"),
            Some(b'\'') => starts("’"),
            _ => 0,
        }
    }

    /// The message for a cell that could not be read, with the marks that would fit it.
    #[cold]
    pub fn explain(&self, error: AmountError, cell: Cell<'_>) -> Error {
        let (cause, help) = match error {
            AmountError::Empty => {
                let help = "fill the cell, or give empty cells a value with a cleanse rule";
                return Error::bad_row("the amount is empty").with_help(help);
            }
            AmountError::Marks => {
                let message = format!("{} is not an amount with {}", quoted(cell.trimmed()), self.settings());
                return Error::bad_row(message).with_help(suggest_marks(cell));
            }
            AmountError::NotANumber => ("is not an amount", "correct the cell, or check that this is the right column"),
            AmountError::TwoSigns => ("is not an amount: it has two signs", "correct the cell"),
            AmountError::DashForDecimals => {
                ("is an unclear amount: the dash may be a minus or stand for no decimals", "write the decimals out")
            }
            AmountError::Exponent => (
                "is an amount in scientific notation, so digits may be gone",
                "export the file again without saving it from a spreadsheet",
            ),
            AmountError::TooManyDigits => ("has too many digits for an exact amount", "correct the cell"),
            AmountError::TooLarge => {
                ("is too large an amount: its minor units overflow 64 bits", "correct the cell, or the multiplier")
            }
        };
        Error::bad_row(format!("{} {cause}", quoted(cell.trimmed()))).with_help(help)
    }

    fn settings(&self) -> String {
        match self.thousands() {
            Some(thousands) => format!("decimal: \"{}\" and thousands: \"{thousands}\"", self.decimal()),
            None => format!("decimal: \"{}\" and no thousands", self.decimal()),
        }
    }
}

/// One format for each value that the cell could have: `1,250` has two.
fn suggest_marks(cell: Cell<'_>) -> String {
    let (mut readings, mut settings) = (Vec::new(), Vec::new());
    for format in AmountFormat::COMMON {
        if let Ok(amount) = format.read(cell)
            && !readings.contains(&amount)
        {
            readings.push(amount);
            settings.push(format.settings());
        }
    }
    match settings.is_empty() {
        true => "correct the cell; no usual decimal and thousands marks fit it".to_owned(),
        false => format!("if the whole file is written so, set {}", settings.join(", or ")),
    }
}

fn read_mark(setting: &str, text: Option<&str>) -> Result<Option<u8>> {
    let text = text.unwrap_or_default();
    match (text, text.as_bytes()) {
        ("", _) => Ok(None),
        (" " | "\u{a0}" | "\u{202f}" | "\u{2009}", _) => Ok(Some(b' ')),
        ("’", _) => Ok(Some(b'\'')),
        (_, [mark]) if mark.is_ascii_punctuation() && !b"+-()$".contains(mark) => Ok(Some(*mark)),
        _ => Err(Error::config(format!("{setting} cannot be {}", quoted(text)))
            .with_help(r#"write one mark, such as "." or ",", that is not a digit, a letter or a sign"#)),
    }
}
