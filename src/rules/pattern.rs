//! Regular expressions from a config: compiling one, and taking a group out of a value.

use regex::{CaptureLocations, Regex, RegexBuilder};

use crate::error::{Error, Result, quoted};

pub(super) fn compile(pattern: &str, ignores_case: bool) -> Result<Regex> {
    if pattern.is_empty() {
        return Err(Error::config("the pattern is empty"));
    }
    RegexBuilder::new(pattern).case_insensitive(ignores_case).build().map_err(|cause| {
        // The library's message draws the pattern over several lines and ends with the reason.
        let cause = cause.to_string();
        let reason = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::config(format!("the pattern {} is not a regular expression: {reason}", quoted(pattern)))
    })
}

/// Finds one group of a pattern's first match, without allocating. Each worker has its own clone.
#[derive(Clone, Debug)]
pub struct Extractor {
    regex: Regex,
    locations: CaptureLocations,
    group: usize,
}

impl Extractor {
    /// Group 0 is the whole match.
    pub fn new(pattern: &str, group: usize, ignores_case: bool) -> Result<Extractor> {
        let regex = compile(pattern, ignores_case)?;
        if group >= regex.captures_len() {
            let help = "put the part to keep in parentheses, or set `group: 0` to keep the whole match";
            return Err(Error::config(format!("the pattern {} has no group {group}", quoted(pattern))).with_help(help));
        }
        Ok(Extractor { locations: regex.capture_locations(), regex, group })
    }

    /// `None` if the pattern misses, or matches without using the group.
    pub fn extract<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        if self.group == 0 {
            return self.regex.find(text).map(|found| found.as_str());
        }
        self.regex.captures_read(&mut self.locations, text)?;
        self.locations.get(self.group).map(|(start, end)| &text[start..end])
    }
}
