//! The settings that apply to every cell before it is compared: trimming, case and the spellings of null.

use std::sync::Arc;

use bumpalo::Bump;
use icu_casemap::CaseMapper;

use crate::value::Cell;

/// The global `compare` settings. A clone is small, since each worker holds one for every column.
#[derive(Clone, Debug)]
pub struct Cleanup {
    trims: bool,
    ignores_case: bool,
    nulls: Arc<[String]>,
    /// Whether a null spelling may start with this byte. Most cells are let through on that alone.
    may_start_null: Arc<[bool; 256]>,
}

impl Default for Cleanup {
    fn default() -> Cleanup {
        Cleanup::new(true, false, &Cleanup::DEFAULT_NULLS)
    }
}

impl Cleanup {
    /// The default of `normalize_nulls`.
    pub const DEFAULT_NULLS: [&str; 3] = ["", "NULL", "null"];

    /// An empty cell is null whether or not `nulls` says so.
    pub fn new(trims: bool, ignores_case: bool, nulls: &[impl AsRef<str>]) -> Cleanup {
        let nulls: Arc<[String]> = nulls.iter().map(|null| null.as_ref().to_owned()).collect();
        let mut may_start_null = [false; 256];
        for first in nulls.iter().filter_map(|null| null.chars().next()) {
            let cases =
                if ignores_case { [fold_char(first), fold_char(first).to_ascii_uppercase()] } else { [first; 2] };
            for case in cases {
                may_start_null[usize::from(case.encode_utf8(&mut [0; 4]).as_bytes()[0])] = true;
            }
        }
        if ignores_case {
            may_start_null[0x80..].fill(true);
        }
        Cleanup { trims, ignores_case, nulls, may_start_null: Arc::new(may_start_null) }
    }

    pub fn ignores_case(&self) -> bool {
        self.ignores_case
    }

    pub(super) fn trims(&self) -> bool {
        self.trims
    }

    /// Whether a text that starts so could be a spelling of null.
    #[inline(always)]
    pub(super) fn may_be_null(&self, text: &[u8]) -> bool {
        text.first().is_some_and(|&first| self.may_start_null[usize::from(first)])
    }

    /// Whether a spelling of null has white space at an end, so that padding can decide whether a cell is null.
    pub(super) fn has_padded_null(&self) -> bool {
        self.nulls.iter().any(|null| !null.trim().is_empty() && null.trim() != null)
    }

    /// The same settings, but for those that a row filter sets itself.
    pub(super) fn overridden(&self, trims: Option<bool>, ignores_case: Option<bool>) -> Cleanup {
        Cleanup::new(trims.unwrap_or(self.trims), ignores_case.unwrap_or(self.ignores_case), &self.nulls)
    }

    /// Whether the cell is empty or a spelling of null, before or after trimming.
    #[inline]
    pub fn is_null(&self, cell: Cell<'_>) -> bool {
        self.trimmed(cell).is_empty()
    }

    /// The cell's text under these settings. Null is the empty text.
    #[inline]
    pub fn clean<'a>(&self, cell: Cell<'a>, scratch: &'a Bump) -> &'a str {
        let text = self.trimmed(cell);
        if self.ignores_case { fold_case(text, scratch) } else { text }
    }

    #[inline]
    fn trimmed<'a>(&self, cell: Cell<'a>) -> &'a str {
        let text = if self.trims { cell.trimmed() } else { cell.text };
        let is_null = self.spells_null(text) || (text.len() < cell.text.len() && self.spells_null(cell.text));
        if is_null { "" } else { text }
    }

    #[inline]
    fn spells_null(&self, text: &str) -> bool {
        text.bytes().next().is_some_and(|first| self.may_start_null[usize::from(first)]) && self.is_listed(text)
    }

    fn is_listed(&self, text: &str) -> bool {
        if self.ignores_case {
            return self.nulls.iter().any(|null| text.chars().map(fold_char).eq(null.chars().map(fold_char)));
        }
        self.nulls.iter().any(|null| null == text)
    }
}

/// The form in which two texts that differ only by case are equal. `ß` is not `ss`.
pub(super) fn fold_case<'a>(text: &'a str, scratch: &'a Bump) -> &'a str {
    recase(text, scratch, u8::is_ascii_uppercase, str::make_ascii_lowercase, fold_char)
}

/// Lower case, one character for one.
pub(super) fn lower<'a>(text: &'a str, scratch: &'a Bump) -> &'a str {
    recase(text, scratch, u8::is_ascii_uppercase, str::make_ascii_lowercase, |c| CaseMapper::new().simple_lowercase(c))
}

/// Upper case, one character for one.
pub(super) fn upper<'a>(text: &'a str, scratch: &'a Bump) -> &'a str {
    let upper_char = |c: char| match c {
        'ß' => 'ẞ',
        _ if c.is_ascii() => c.to_ascii_uppercase(),
        _ => CaseMapper::new().simple_uppercase(c),
    };
    recase(text, scratch, u8::is_ascii_lowercase, str::make_ascii_uppercase, upper_char)
}

fn fold_char(c: char) -> char {
    match c {
        'ς' => 'σ',
        _ if c.is_ascii() => c.to_ascii_lowercase(),
        _ => CaseMapper::new().simple_lowercase(c),
    }
}

#[inline]
fn recase<'a>(
    text: &'a str,
    scratch: &'a Bump,
    ascii_changes: impl Fn(&u8) -> bool,
    change_ascii: impl Fn(&mut str),
    change_char: impl Fn(char) -> char,
) -> &'a str {
    if !text.is_ascii() {
        // The other case of a character is at most half as long again.
        let bytes = scratch.alloc_slice_fill_copy(text.len() + text.len() / 2, 0);
        let end = text.chars().fold(0, |end, c| end + change_char(c).encode_utf8(&mut bytes[end..]).len());
        return str::from_utf8(&bytes[..end]).expect("whole characters were written");
    }
    if !text.as_bytes().iter().any(ascii_changes) {
        return text;
    }
    let copy = scratch.alloc_str(text);
    change_ascii(copy);
    copy
}
