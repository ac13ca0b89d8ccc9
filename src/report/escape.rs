//! Text from an input, made safe for the place where it is written.
//!
//! Nearly all text needs nothing done, so each function first tests sixteen bytes at a time, and then only copies.

use std::ops::RangeInclusive;

use crate::short::Append;
use crate::simd::{self, Portable, Vectors};

const PRINTABLE: RangeInclusive<u8> = b' '..=b'~';

/// Appends a JSON string. Markup characters, line separators and all control characters are escaped.
#[inline]
pub(crate) fn push_json_string(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    push_json_content(out, text);
    out.push(b'"');
}

/// Appends what stands between the quotes of a JSON string.
#[inline]
pub(crate) fn push_json_content(out: &mut Vec<u8>, text: &str) {
    push_json_content_with(Portable, out, text);
}

#[inline(always)]
pub(crate) fn push_json_content_with(vectors: impl Vectors, out: &mut impl Append, text: &str) {
    // The last two begin the control characters beyond ASCII, and the line separators.
    if !vectors.append_if_plain(out, text.as_bytes(), b' ', *b"\"\\<>&\x7f\xc2\xe2") {
        out.with_vec(|out| escape_json(out, text));
    }
}

#[inline(never)]
fn escape_json(out: &mut Vec<u8>, text: &str) {
    let is_special = |c: char| c.is_control() || matches!(c, '"' | '\\' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}');
    replace(out, text, is_special, push_json_escape);
}

fn push_json_escape(out: &mut Vec<u8>, special: char) {
    match special {
        '"' | '\\' => out.extend_from_slice(&[b'\\', special as u8]),
        '\n' => out.extend_from_slice(b"\\n"),
        '\r' => out.extend_from_slice(b"\\r"),
        '\t' => out.extend_from_slice(b"\\t"),
        _ => {
            for &mut unit in special.encode_utf16(&mut [0; 2]) {
                out.extend_from_slice(b"\\u");
                out.extend([12, 8, 4, 0].map(|shift| b"0123456789abcdef"[usize::from(unit) >> shift & 15]));
            }
        }
    }
}

/// Appends a JSON string in which all but printable ASCII is escaped.
#[inline]
pub(crate) fn push_json_ascii_string(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    if simd::any_byte(text.as_bytes(), PRINTABLE, *b"\"\\") {
        replace(out, text, |c| !(' '..='~').contains(&c) || matches!(c, '"' | '\\'), push_json_escape);
    } else {
        out.append_short(text.as_bytes());
    }
    out.push(b'"');
}

/// Copies `text`, but has `write` stand in for each special character.
#[inline(always)]
fn replace(out: &mut Vec<u8>, text: &str, is_special: impl Fn(char) -> bool, write: impl Fn(&mut Vec<u8>, char)) {
    let mut start = 0;
    for (at, special) in text.char_indices().filter(|&(_, c)| is_special(c)) {
        out.append_short(&text.as_bytes()[start..at]);
        write(out, special);
        start = at + special.len_utf8();
    }
    out.append_short(&text.as_bytes()[start..]);
}

/// Appends a CSV cell, quoted only if need be. Text that a spreadsheet would run as a formula gets a `'` before it.
#[inline(always)]
pub(crate) fn push_csv_cell(out: &mut Vec<u8>, text: &str) {
    push_csv_cell_with(Portable, out, text);
}

#[inline(always)]
pub(crate) fn push_csv_cell_with(vectors: impl Vectors, out: &mut impl Append, text: &str) {
    static STARTS_FORMULA: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < table.len() {
            table[byte] = matches!(byte as u8, b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r');
            byte += 1;
        }
        table
    };
    let Some(first) = text.bytes().next() else { return };
    let is_formula = STARTS_FORMULA[usize::from(first)];
    if is_formula || !vectors.append_if_plain(out, text.as_bytes(), b'\r' + 1, *b",\"") {
        out.with_vec(|out| escape_csv(out, text, is_formula));
    }
}

#[inline(never)]
fn escape_csv(out: &mut Vec<u8>, text: &str, is_formula: bool) {
    let needs_quotes = text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\r' | b'\n'));
    out.extend(needs_quotes.then_some(b'"'));
    out.extend(is_formula.then_some(b'\''));
    let mut start = 0;
    for quote in memchr::memchr_iter(b'"', text.as_bytes()) {
        // The quote ends this piece and begins the next, which doubles it.
        out.append_short(&text.as_bytes()[start..=quote]);
        start = quote;
    }
    out.append_short(&text.as_bytes()[start..]);
    out.extend(needs_quotes.then_some(b'"'));
}

/// Whether a character can move a cursor, or reorder the text around it.
fn is_disruptive(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Appends text for a terminal. A control character is spelled out, as in `\n` or `\u{1b}`.
#[inline]
pub(crate) fn push_terminal_text(out: &mut Vec<u8>, text: &str) {
    if simd::any_byte(text.as_bytes(), PRINTABLE, []) {
        replace(out, text, is_disruptive, |out, c| out.extend(c.escape_default().map(|c| c as u8)));
    } else {
        out.append_short(text.as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(push: fn(&mut Vec<u8>, &str), text: &str) -> String {
        let mut out = Vec::new();
        push(&mut out, text);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_special_character_is_found_at_every_place_of_every_length() {
        for special in ('\0'..='\u{ff}').chain(['\u{2028}', '€']) {
            for (before, after) in (0..36).flat_map(|before| (0..20).map(move |after| (before, after))) {
                let text = format!("{}{special}{}", "a".repeat(before), "z".repeat(after));
                let json = written(push_json_string, &text);
                assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
                assert!(!json.contains(['<', '>', '&', '\u{2028}']) && !json.contains(char::is_control), "{json}");
                assert!(!written(push_terminal_text, &text).contains(char::is_control));
                assert_eq!(written(push_csv_cell, &text).starts_with('"'), ",\"\r\n".contains(special), "{text:?}");
            }
        }
    }

    #[test]
    fn csv_cells_are_quoted_and_guarded() {
        let cases = [("", ""), ("a-b", "a-b"), ("=1+1", "'=1+1"), ("@a,b", "\"'@a,b\""), ("\"a\"", "\"\"\"a\"\"\"")];
        for (text, cell) in cases {
            assert_eq!(written(push_csv_cell, text), cell);
        }
    }

    #[test]
    fn a_terminal_sees_control_characters_spelled_out() {
        assert_eq!(written(push_terminal_text, "é\x1b[2J\n\u{202e}"), "é\\u{1b}[2J\\n\\u{202e}");
    }
}
