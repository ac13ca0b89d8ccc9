//! Regular expressions from a config: compiling one, and taking a group out of a value.
//!
//! Tracking groups costs several times as much as finding a match. Most patterns put their group a fixed number of
//! characters from each end of the match, as `INV-(\d+)` does, and for those the match alone is enough.

use std::ops::Range;

use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;
use regex_automata::util::prefilter::Prefilter;
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind};

use crate::error::{Error, Result, quoted};

pub(super) fn compile(pattern: &str, ignores_case: bool) -> Result<Regex> {
    parse_and_compile(pattern, ignores_case).map(|(_, regex)| regex)
}

fn parse_and_compile(pattern: &str, ignores_case: bool) -> Result<(Hir, Regex)> {
    if pattern.is_empty() {
        return Err(Error::config("the pattern is empty"));
    }
    let refusal = |reason: &str| Error::config(format!("the pattern {} cannot be used: {reason}", quoted(pattern)));
    let tree = ParserBuilder::new().case_insensitive(ignores_case).build().parse(pattern).map_err(|cause| {
        // The library's message draws the pattern over several lines and ends with the reason.
        refusal(cause.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))
    })?;
    let regex = Regex::builder().build_from_hir(&tree).map_err(|_| refusal("it is too large"))?;
    Ok((tree, regex))
}

/// Finds one group of a pattern's first match, without allocating. Each worker has its own clone.
#[derive(Clone, Debug)]
pub struct Extractor {
    regex: Regex,
    cache: Box<Cache>,
    captures: Captures,
    /// The first of these that takes part in a match is taken.
    groups: Range<usize>,
    /// The characters of a match that lie before and after the group, if all matches have as many.
    margins: Option<(usize, usize)>,
    /// Finds the literal text that every match starts with, if there is any.
    starts: Option<Prefilter>,
}

impl Extractor {
    /// Group 0 is the whole match.
    pub fn new(pattern: &str, group: usize, ignores_case: bool) -> Result<Extractor> {
        let (tree, regex) = parse_and_compile(pattern, ignores_case)?;
        if group >= regex.captures_len() {
            let help = "put the part to keep in parentheses, or set `group: 0` to keep the whole match";
            return Err(Error::config(format!("the pattern {} has no group {group}", quoted(pattern))).with_help(help));
        }
        Ok(Extractor::of_groups(&tree, regex, group..group + 1))
    }

    /// Takes the first group that has part in the match, or the whole match if the pattern has no groups.
    pub fn first_group(pattern: &str) -> Result<Extractor> {
        let (tree, regex) = parse_and_compile(pattern, false)?;
        let count = regex.captures_len();
        Ok(Extractor::of_groups(&tree, regex, usize::from(count > 1)..count))
    }

    fn of_groups(tree: &Hir, regex: Regex, groups: Range<usize>) -> Extractor {
        let (cache, captures) = (Box::new(regex.create_cache()), regex.create_captures());
        let starts = Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, tree).filter(Prefilter::is_fast);
        // A group that has margins is part of every match, so those after it do not count.
        Extractor { regex, cache, captures, margins: margins(tree, groups.start), groups, starts }
    }

    /// `None` if the pattern misses, or matches without using the group.
    pub fn extract<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let Some((before, after)) = self.margins else {
            self.regex.search_captures_with(&mut self.cache, &Input::new(text), &mut self.captures);
            return self.groups.clone().find_map(|group| self.captures.get_group(group)).map(|span| &text[span]);
        };
        // A match at the first place that can have one is usual, and needs no second pass to find where it begins.
        let start = match &self.starts {
            Some(starts) => starts.find(text.as_bytes(), (0..text.len()).into())?.start,
            None => 0,
        };
        let rest = Input::new(text).range(start..);
        let span = match self.regex.search_half_with(&mut self.cache, &rest.clone().anchored(Anchored::Yes)) {
            Some(end) => start..end.offset(),
            None => self.regex.search_with(&mut self.cache, &rest)?.range(),
        };
        let found = &text[span];
        if found.is_ascii() {
            return found.get(before..found.len() - after);
        }
        let mut chars = found.chars();
        chars.by_ref().take(before).for_each(drop);
        chars.by_ref().rev().take(after).for_each(drop);
        Some(chars.as_str())
    }
}

fn margins(tree: &Hir, group: usize) -> Option<(usize, usize)> {
    if group == 0 {
        return Some((0, 0));
    }
    let parts = match tree.kind() {
        HirKind::Concat(parts) => parts,
        _ => std::slice::from_ref(tree),
    };
    let is_group = |part: &Hir| matches!(part.kind(), HirKind::Capture(capture) if capture.index as usize == group);
    let at = parts.iter().position(is_group)?;
    Some((total_chars(&parts[..at])?, total_chars(&parts[at + 1..])?))
}

fn total_chars(parts: &[Hir]) -> Option<usize> {
    parts.iter().try_fold(0_usize, |sum, part| sum.checked_add(fixed_chars(part)?))
}

/// The number of characters that `tree` matches, if it is always the same.
fn fixed_chars(tree: &Hir) -> Option<usize> {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => Some(0),
        HirKind::Class(_) => Some(1),
        HirKind::Literal(literal) => Some(str::from_utf8(&literal.0).ok()?.chars().count()),
        HirKind::Capture(capture) => fixed_chars(&capture.sub),
        HirKind::Concat(parts) => total_chars(parts),
        HirKind::Repetition(repeat) if repeat.max == Some(repeat.min) => {
            fixed_chars(&repeat.sub)?.checked_mul(repeat.min as usize)
        }
        HirKind::Repetition(_) => None,
        HirKind::Alternation(choices) => {
            let first = fixed_chars(choices.first()?)?;
            choices[1..].iter().all(|choice| fixed_chars(choice) == Some(first)).then_some(first)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cuts_find_what_tracking_groups_does() {
        let patterns =
            [r"TX(\d+)", r"\bTX(\d)\b", r"^TX(\d+)", r"(?i)tx(\d+)", r"(?:TX|é)(\d*)", r"(TX)?\d", r"(\d+)$"];
        let texts = ["", "TX1", "a TX12 b", "TX TX3", "aTX4 TX5", "é6 tx7", "TX", "8"];
        for (pattern, text) in patterns.iter().flat_map(|pattern| texts.map(|text| (pattern, text))) {
            let expected = regex::Regex::new(pattern).unwrap().captures(text).and_then(|found| found.get(1));
            let found = Extractor::first_group(pattern).unwrap().extract(text);
            assert_eq!(found, expected.map(|group| group.as_str()), "{pattern} in {text}");
        }
    }
}
