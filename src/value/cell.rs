//! One value of one row.

/// The most cells of a column that are read together: few enough that all that is made of them stays in the cache.
pub const BATCH_ROWS: usize = 128;

/// What a cell is known to hold. Every CSV cell is `Text`; the rest come from typed inputs and from rules.
// A whole word, so that a `Cell` has no padding. Copying padding in pieces stalls the processor's store forwarding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u64)]
pub enum CellKind {
    /// Text, to be read with the source's settings.
    #[default]
    Text,
    /// No value. The text is empty.
    Null,
    /// A number as JSON writes it (`-1234.5`, `1e3`), whatever the source's marks are. In a transaction source, a
    /// computed one may end in an ISO code.
    Number,
    /// `true` or `false`.
    Boolean,
    /// `2026-03-02` or `2026-03-02T14:30:00[.fraction]`, whatever the source's layout is.
    Date,
}

/// A cell's text, borrowed from the file or from a worker's scratch arena.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cell<'a> {
    pub text: &'a str,
    pub kind: CellKind,
}

impl<'a> Cell<'a> {
    pub const NULL: Cell<'static> = Cell { text: "", kind: CellKind::Null };

    #[inline]
    pub const fn text(text: &'a str) -> Cell<'a> {
        Cell { text, kind: CellKind::Text }
    }

    /// The text without white space at its ends.
    #[inline]
    pub fn trimmed(&self) -> &'a str {
        let (bytes, is_visible) = (self.text.as_bytes(), |byte: &u8| Cell::is_visible(*byte));
        if bytes.first().is_none_or(is_visible) && bytes.last().is_none_or(is_visible) {
            return self.text;
        }
        self.text.trim()
    }

    /// Whether a byte is surely no part of white space.
    #[inline(always)]
    pub(crate) fn is_visible(byte: u8) -> bool {
        (0x21..0x80).contains(&byte)
    }
}
