//! Reads cells and shared strings that are written in the usual way, without the cost of the XML parser.
//!
//! Each function returns what it read and the XML after it. For anything else, or for an element that is cut short,
//! it returns `None` and leaves the element to the parser, which defines what is right.

use super::cell::Stored;
use super::sheet::{CellTag, position};
use crate::short;
use crate::simd::find_in_16;

#[inline(always)]
pub(super) fn shared_string(xml: &[u8]) -> Option<(&str, &[u8])> {
    let (text, xml) = text_element(xml.strip_prefix(b"<si>")?)?;
    Some((text, xml.strip_prefix(b"</si>")?))
}

/// The end of one row and the start of the next, with its number.
#[inline(always)]
pub(super) fn row_break(xml: &[u8]) -> Option<(u64, &[u8])> {
    let (line, xml) = number(xml.strip_prefix(b"</row><row r=\"")?)?;
    let xml = xml.strip_prefix(b"\"")?;
    let end = memchr::memchr2(b'>', b'\'', xml)?;
    let is_in_quotes = xml[..end].iter().fold(false, |inside, &byte| inside ^ (byte == b'"'));
    (xml[end] == b'>' && !is_in_quotes && !xml[..end].ends_with(b"/")).then_some((line as u64, &xml[end + 1..]))
}

#[inline(always)]
pub(super) fn cell(xml: &[u8]) -> Option<(CellTag, &str, &[u8])> {
    let (mut tag, mut xml) = (CellTag::default(), xml.strip_prefix(b"<c")?);
    while let [b' ', name, b'=', b'"', value @ ..] = xml {
        xml = match name {
            b'r' => {
                let (position, rest) = position(value)?;
                tag.position = Some(position);
                rest
            }
            b's' => {
                let (style, rest) = number(value)?;
                tag.style = style;
                rest
            }
            b't' => {
                let (name, rest) = value.split_at(value.iter().position(|&byte| byte == b'"')?);
                tag.stored = Stored::named(name)?;
                rest
            }
            _ => return None,
        }
        .strip_prefix(b"\"")?;
    }
    if let Some(xml) = xml.strip_prefix(b"/>") {
        return Some((tag, "", xml));
    }
    if let Some(xml) = xml.strip_prefix(b"><v>") {
        let (text, xml) = content(xml)?;
        return Some((tag, text, xml.strip_prefix(b"</v></c>")?));
    }
    let (text, xml) = text_element(xml.strip_prefix(b"><is>")?)?;
    Some((CellTag { stored: Stored::Text, ..tag }, text, xml.strip_prefix(b"</is></c>")?))
}

#[inline(always)]
fn text_element(xml: &[u8]) -> Option<(&str, &[u8])> {
    let (text, xml) = match xml.strip_prefix(b"<t>") {
        Some(xml) => content(xml).map(|(text, xml)| (text.trim_ascii(), xml))?,
        None => content(xml.strip_prefix(b"<t xml:space=\"preserve\">")?)?,
    };
    Some((text, xml.strip_prefix(b"</t>")?))
}

/// The text up to the next tag, or to the first byte that would have to be rewritten.
#[inline(always)]
fn content(xml: &[u8]) -> Option<(&str, &[u8])> {
    let mut end = 0;
    loop {
        let bytes = xml[end..].first_chunk()?;
        let equal = |byte| find_in_16(bytes, byte);
        let marks = equal(b'<') | equal(b'&') | equal(b'\r') | equal(b'_');
        end += marks.trailing_zeros().min(16) as usize;
        match &xml[end..] {
            _ if marks == 0 => {}
            [b'_', next, ..] if *next != b'x' => end += 1,
            rest => return Some((short::text(&xml[..end])?, rest)),
        }
    }
}

/// Up to nine digits.
#[inline(always)]
pub(super) fn number(xml: &[u8]) -> Option<(usize, &[u8])> {
    let (mut number, mut digits) = (0, 0);
    while let Some(digit @ b'0'..=b'9') = xml.get(digits).filter(|_| digits < 9) {
        (number, digits) = (number * 10 + usize::from(digit - b'0'), digits + 1);
    }
    (digits > 0).then_some((number, &xml[digits..]))
}
