//! `address`: a whole US address as `LINE, CITY, ST ZIP`, and its parts.
//!
//! It reads from the end: ZIP, state, city, then the line. Where the city's start is in doubt the value is kept.

use super::ADDRESS_PARTS;
use super::address_line::{Part, Spans, Writer, box_id, is_digits, unit_id, unit_start};
use super::address_words::{Splitter, Words, look_up};

/// `FEDERATED STATES OF MICRONESIA`.
const STATE_WORDS_MAX: usize = 4;

#[derive(Clone, Debug, Default)]
pub(super) struct Address {
    splitter: Splitter,
    spans: Spans,
}

impl Address {
    pub(super) fn standardize(&mut self, text: &str, out: &mut String) -> Option<()> {
        text.contains(char::is_alphabetic).then_some(())?;
        let mut words = self.splitter.split(text);
        while matches!(words.word(words.len().checked_sub(1)?), "US" | "USA") {
            words = words.before(words.len() - 1);
        }
        self.spans = Spans::default();
        let mut writer = Writer { out, spans: &mut self.spans };

        let zip = zip_code(words.word(words.len().checked_sub(1)?));
        let state = match zip {
            Some(_) => final_state(words.before(words.len() - 1)),
            None => final_state(words).filter(|&(start, _)| words.list[start].follows_comma),
        };
        let Some((state_start, state)) = state else {
            let is_line = |index: usize| !words.list[index].follows_comma || unit_id(words, index).is_some();
            (0..words.len()).all(is_line).then_some(())?;
            return write_whole_line(words, &mut writer);
        };

        let words = words.before(state_start);
        let city_start = words.last_comma().or_else(|| line_end(words))?;
        let city = words.starting_at(city_start);
        if city.len() == 0 || city.has_digit() || unit_id(city, 0).is_some() {
            return None;
        }
        write_whole_line(words.before(city_start), &mut writer)?;
        writer.out.push(',');
        writer.place_name(Part::City, city);
        writer.out.push(',');
        writer.add(Part::State, state);
        let (zip, zip4) = zip.unwrap_or_default();
        writer.add(Part::Zip, zip);
        writer.add(Part::Zip4, zip4);
        Some(())
    }

    /// The parts of the address that was written last.
    pub(super) fn parts_of<'a>(&self, written: &'a str) -> [&'a str; ADDRESS_PARTS.len()] {
        self.spans.clone().map(|span| &written[span])
    }
}

/// Writes the line, provided that it has a number and a street, or is a box and nothing more.
fn write_whole_line(words: Words, writer: &mut Writer) -> Option<()> {
    writer.line(words);
    let is_box = || box_id(words).is_some_and(|id| id + 1 == words.len());
    ((writer.has(Part::Number) && writer.has(Part::Street)) || is_box()).then_some(())
}

/// The five digits, and the four that may follow.
fn zip_code(word: &str) -> Option<(&str, &str)> {
    let (zip, rest) = word.split_at_checked(5)?;
    let zip4 = rest.strip_prefix('-').unwrap_or(rest);
    (is_digits(zip) && (rest.is_empty() || (zip4.len() == 4 && is_digits(zip4)))).then_some((zip, zip4))
}

/// Where the state that ends `words` starts, and its code. The longest name wins: `WEST VIRGINIA`, not `VIRGINIA`.
fn final_state(words: Words) -> Option<(usize, &'static str)> {
    let earliest = words.len().saturating_sub(STATE_WORDS_MAX).max(words.last_comma().unwrap_or(0));
    (earliest..words.len()).find_map(|start| Some((start, look_up(words.starting_at(start).joined()).state?)))
}

/// Where the line ends and the city starts, with no comma to show it.
fn line_end(words: Words) -> Option<usize> {
    if let Some(id) = box_id(words) {
        return Some(id + 1);
    }
    if let Some(mut end) = unit_start(words) {
        while let Some(id) = unit_id(words, end) {
            end = id + 1;
        }
        return Some(end);
    }
    let mut suffixes = (0..words.len()).filter(|&index| words.meanings(index).suffix.is_some());
    let end = suffixes.next()? + 1;
    // A direction there could close the street or open the city.
    (suffixes.next().is_none() && words.meanings(end).direction.is_none()).then_some(end)
}
