//! Which cell styles make a number a date. A workbook stores both alike.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::Room;
use super::part::{Part, attribute};
use crate::Result;

/// What a style shows a number as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shows {
    Number,
    /// A date, a time of day, or both.
    Moment,
    Duration,
}

/// What each cell style shows, in the order in which cells count them.
pub(super) fn read(part: Part, room: &mut Room) -> Result<Vec<Shows>> {
    const ENTRY_BYTES: usize = 32;
    let (mut custom, mut formats, mut list) = (HashMap::new(), Vec::new(), String::new());
    part.for_each_tag(|name, tag| {
        let format = || attribute(tag, "numFmtId").map(|id| id.and_then(|id| id.trim().parse().ok()).unwrap_or(0u32));
        match (list.as_str(), name) {
            // Named styles and conditional formats have lists of the same elements.
            (_, "numFmts" | "cellXfs" | "cellStyleXfs" | "dxfs") => name.clone_into(&mut list),
            ("numFmts", "numFmt") => {
                room.take(ENTRY_BYTES)?;
                custom.insert(format()?, of_pattern(&attribute(tag, "formatCode")?.unwrap_or_default()));
            }
            ("cellXfs", "xf") => {
                room.take(ENTRY_BYTES)?;
                formats.push(format()?);
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(formats.into_iter().map(|id| custom.get(&id).copied().unwrap_or(of_built_in(id))).collect())
}

fn of_built_in(id: u32) -> Shows {
    match id {
        // Those from 27 to 36 and from 50 on are East Asian.
        14..=22 | 27..=36 | 45 | 47 | 50..=58 => Shows::Moment,
        46 => Shows::Duration,
        _ => Shows::Number,
    }
}

/// The section for positive numbers decides. Some programs leave a unit unquoted, as in `#,##0.00 CHF`, so a place for
/// a digit outweighs any letter.
fn of_pattern(pattern: &str) -> Shows {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        // These only hide letters: literals, colours, locales, and the German name for General.
        let hidden = r#""[^"]*"|[\\_*].|\[[^\]]*\]|standard"#;
        let (duration, moment) = (r"\[(?:h+|m+|s+)\](?:[.,]0+)?", r"s[.,]0+|[ymdhs]|aaa");
        Regex::new(&format!("(?i)(?<duration>{duration})|{hidden}|(?<moment>{moment})|(?<digit>[#?0])|;"))
            .expect("it is valid")
    });
    let tokens = || TOKEN.captures_iter(pattern).take_while(|token| &token[0] != ";");
    let has = |kind| tokens().any(|token| token.name(kind).is_some());
    match (has("digit"), has("duration"), has("moment")) {
        (false, true, _) => Shows::Duration,
        (false, false, true) => Shows::Moment,
        _ => Shows::Number,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_codes_for_dates_and_times_count() {
        let numbers = ["General", "@", "0.00E+00", "#,##0.00\\ \"DM\"", "[Red]0;dd", "0_d*y\\h", "[$CHF-807] 0.00"];
        let unquoted = ["#,##0.00 CHF", "USD 0.00", "Standard", "G/標準"];
        let moments = ["dd.mm.yy", "[$-F800]dddd", "h:mm AM/PM", "\"Q\"YYYY", "[$-411]ge.m.d", "aaa", "mm:ss.000"];
        let durations = ["[h]:mm:ss", "[Red][MM]:ss", "[ss].00"];
        assert_eq!(unquoted.map(of_pattern), [Shows::Number; 4]);
        assert_eq!(numbers.map(of_pattern), [Shows::Number; 7]);
        assert_eq!(moments.map(of_pattern), [Shows::Moment; 7]);
        assert_eq!(durations.map(of_pattern), [Shows::Duration; 3]);
    }
}
