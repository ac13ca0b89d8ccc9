//! How a table job decides whether two cells of a column agree.

use bumpalo::Bump;
use schemars::JsonSchema;
use serde::Deserialize;

use super::cleanup::{Cleanup, fold_case};
use super::number;
use super::pattern::Extractor;
use super::phonetic::Codec;
use crate::error::{Error, Result};
use crate::short;
use crate::value::{Cell, Decimal, PlainNumber};

const GROUP_MAX: usize = 9;

/// One of a column's `string_rules`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StringRule {
    /// Ignore white space at the ends.
    Trim,
    /// Ignore case, in later patterns too.
    CaseInsensitive,
    /// Agree if either value holds the other.
    Contains,
    /// Compare only the part that a pattern captures. A value that it misses is compared whole.
    RegexExtract(RegexExtract),
    /// Agree if the values sound alike.
    Phonetic(Codec),
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RegexExtract {
    pub pattern: String,
    /// The group to keep; 0 is the whole match.
    #[serde(default = "first_group")]
    #[schemars(range(max = GROUP_MAX))]
    pub group: usize,
}

fn first_group() -> usize {
    1
}

#[derive(Clone, Debug)]
enum Cleaning {
    Trim,
    FoldCase,
    Extract(Extractor),
}

/// The global settings, string rules and tolerance of one column. Each worker needs its own clone.
///
/// Cells with equal text always agree, so a caller may skip both `clean` and `agree` for them.
#[derive(Clone, Debug)]
pub struct Comparison {
    cleanup: Cleanup,
    cleanings: Vec<Cleaning>,
    tolerance: Option<Decimal>,
    /// Numbers are given one spelling, so that equal numbers are equal text.
    respells_numbers: bool,
    accepts_part: bool,
    codecs: Vec<Codec>,
    /// Whether padding, and whether case, is gone before anything but the test for null looks at a cell.
    drops_padding: bool,
    drops_case: bool,
}

impl Comparison {
    /// `is_numeric` says that a pipeline ending in arithmetic makes the column, on either side.
    pub fn compile(
        cleanup: &Cleanup,
        rules: &[StringRule],
        tolerance: Option<Decimal>,
        is_numeric: bool,
    ) -> Result<Comparison> {
        if let Some(limit) = tolerance.filter(|limit| *limit < Decimal::ZERO) {
            return Err(Error::config(format!("the tolerance {limit} is less than 0")));
        }
        let (mut cleanings, mut codecs, mut accepts_part) = (Vec::new(), Vec::new(), false);
        let mut ignores_case = cleanup.ignores_case();
        for rule in rules {
            match rule {
                StringRule::Trim => cleanings.push(Cleaning::Trim),
                StringRule::CaseInsensitive if ignores_case => {}
                StringRule::CaseInsensitive => {
                    ignores_case = true;
                    cleanings.push(Cleaning::FoldCase);
                }
                StringRule::RegexExtract(RegexExtract { group, .. }) if *group > GROUP_MAX => {
                    return Err(Error::config(format!("regex_extract: group {group} is more than {GROUP_MAX}")));
                }
                StringRule::RegexExtract(RegexExtract { pattern, group }) => {
                    let extractor = Extractor::new(pattern, *group, ignores_case);
                    cleanings.push(Cleaning::Extract(extractor.map_err(|error| error.within("regex_extract"))?));
                }
                StringRule::Contains => accepts_part = true,
                StringRule::Phonetic(codec) => codecs.push(*codec),
            }
        }
        let respells_numbers = is_numeric && tolerance.is_none() && !accepts_part && codecs.is_empty();
        let tolerance = tolerance.or((is_numeric && !respells_numbers).then_some(Decimal::ZERO));
        let mut early = cleanings.iter().take_while(|cleaning| !matches!(cleaning, Cleaning::Extract(_)));
        Ok(Comparison {
            drops_padding: cleanup.trims() && !cleanup.has_padded_null(),
            drops_case: (cleanup.ignores_case() || early.any(|cleaning| matches!(cleaning, Cleaning::FoldCase)))
                && !cleanup.has_padded_null(),
            cleanup: cleanup.clone(),
            cleanings,
            tolerance,
            respells_numbers,
            accepts_part,
            codecs,
        })
    }

    /// The setting that lets unequal cleaned cells agree, if any. A column that has one cannot be a key.
    pub fn unfit_for_key(&self) -> Option<&'static str> {
        match self {
            Comparison { accepts_part: true, .. } => Some("contains"),
            Comparison { codecs, .. } if !codecs.is_empty() => Some("phonetic"),
            Comparison { tolerance, .. } => tolerance.as_ref().map(|_| "tolerance"),
        }
    }

    /// The cell under the global settings, then under each rule in order. Only a null has empty text.
    #[inline]
    pub fn clean<'a>(&mut self, cell: Cell<'a>, scratch: &'a Bump) -> Cell<'a> {
        let mut text = self.cleanup.clean(cell, scratch);
        for cleaning in &mut self.cleanings {
            text = match cleaning {
                Cleaning::Trim => Cell::text(text).trimmed(),
                Cleaning::FoldCase => fold_case(text, scratch),
                Cleaning::Extract(extractor) => extractor.extract(text).unwrap_or(text),
            };
        }
        if self.respells_numbers {
            text = number::respelled(text, scratch);
        }
        if text.is_empty() { Cell::NULL } else { Cell::text(text) }
    }

    /// A short cut for the commonest noise: whether two cells, not yet cleaned, differ only by ASCII padding or case
    /// that this column ignores. If not, they may agree all the same.
    #[inline(always)]
    pub fn plainly_agree(&self, mut left: &[u8], mut right: &[u8]) -> bool {
        if self.drops_padding {
            (left, right) = (left.trim_ascii(), right.trim_ascii());
        }
        if left.len() != right.len() {
            return false;
        }
        // Beyond ASCII there is more padding, which could hide the start of a null.
        let is_no_null =
            |text: &[u8]| text.first().is_some_and(u8::is_ascii_graphic) && !self.cleanup.may_be_null(text);
        if self.drops_case && is_no_null(left) && is_no_null(right) {
            short::equal_but_for_ascii_case(left, right)
        } else {
            short::equal(left, right)
        }
    }

    /// Whether two cleaned cells agree. Null agrees with null and nothing else.
    #[inline]
    pub fn agree(&self, left: Cell<'_>, right: Cell<'_>) -> bool {
        left.text == right.text || self.agree_loosely(left.text, right.text)
    }

    fn agree_loosely(&self, left: &str, right: &str) -> bool {
        if let Some(tolerance) = self.tolerance
            && let (Some(left), Some(right)) = (PlainNumber::parse(left), PlainNumber::parse(right))
        {
            return left.is_within(&right, tolerance);
        }
        // Without trimming, a cell of one space would be found in every phrase.
        if Cell::text(left).trimmed().is_empty() || Cell::text(right).trimmed().is_empty() {
            return false;
        }
        let (short, long) = if left.len() < right.len() { (left, right) } else { (right, left) };
        (self.accepts_part && long.contains(short)) || self.codecs.iter().any(|codec| codec.sounds_alike(left, right))
    }
}
