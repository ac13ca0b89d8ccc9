//! Each country's numbering plan, from libphonenumber's metadata.
//!
//! The plans' patterns are matched straight from their syntax trees. Compiled as regular expressions, those of
//! all countries take over 20 MiB, and a telephone number is too short to repay the compiling.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::text::data_lines;

/// In order of calling code, with the main country of each code first.
static PLANS: LazyLock<Vec<Plan>> =
    LazyLock::new(|| data_lines(include_str!("data/phone_plans.tsv")).map(Plan::parse).collect());

#[derive(Debug)]
pub(super) struct Plan {
    country: &'static str,
    pub(super) calling_code: &'static str,
    code_number: u32,
    /// Bit n is set if a national number can have n digits.
    lengths: u64,
    /// The same, for numbers that lack their area code.
    local_lengths: u64,
    exit_code: Pattern,
    trunk_prefix: Pattern,
    /// Digits, and the group of `trunk_prefix` that follows them, to put in its place.
    replacement: Option<(&'static str, u32)>,
    national_number: Pattern,
}

impl Plan {
    fn parse(line: &'static str) -> Plan {
        let mut cells = line.split('\t');
        let [country, calling_code, lengths, local_lengths, exit_code, trunk_prefix, replacement, national_number] =
            std::array::from_fn(|_| cells.next().expect("eight cells a row"));
        let number = |text: &str| text.parse::<u32>().expect("a number");
        let bits = |list: &str| list.split_terminator(',').fold(0, |bits, length| bits | 1 << number(length));
        Plan {
            country,
            calling_code,
            code_number: number(calling_code),
            lengths: bits(lengths),
            local_lengths: bits(local_lengths),
            exit_code: Pattern::new(exit_code),
            trunk_prefix: Pattern::new(trunk_prefix),
            replacement: replacement.split_once('$').map(|(digits, group)| (digits, number(group))),
            national_number: Pattern::new(national_number),
        }
    }

    /// The plan of an ISO 3166 country, in any case.
    pub(super) fn of_country(country: &str) -> Option<&'static Plan> {
        PLANS.iter().find(|plan| country.len() == 2 && plan.country.eq_ignore_ascii_case(country))
    }

    /// The plan whose calling code opens `digits`, and the digits after that code.
    pub(super) fn of_number(digits: &str) -> Option<(&'static Plan, &str)> {
        (1..=3).find_map(|length| {
            let code_number: u32 = digits.get(..length)?.parse().ok()?;
            let plan = PLANS.get(PLANS.partition_point(|plan| plan.code_number < code_number))?;
            Some((plan, digits.strip_prefix(plan.calling_code)?))
        })
    }

    /// Whether `digits` is as long as a national number with its area code.
    pub(super) fn has_full_length(&self, digits: &str) -> bool {
        !self.is_too_long(digits) && (self.lengths & !self.local_lengths) >> digits.len() & 1 == 1
    }

    pub(super) fn is_too_long(&self, digits: &str) -> bool {
        digits.len() > self.lengths.ilog2() as usize
    }

    /// Whether `digits` has the form of a national number.
    pub(super) fn fits(&self, digits: &str) -> bool {
        self.national_number.matches_all(digits)
    }

    /// What follows the code for calling abroad, if `digits` opens with it. No calling code starts with 0.
    pub(super) fn after_exit_code<'a>(&self, digits: &'a str) -> Option<&'a str> {
        Some(&digits[self.exit_code.match_start(digits, 0)?.0..]).filter(|rest| !rest.starts_with('0'))
    }

    /// `digits` less its trunk prefix, unless that would spoil a number that fits already.
    pub(super) fn without_trunk_prefix<'a>(&self, digits: &'a str, buffer: &'a mut String) -> &'a str {
        let (added, group) = self.replacement.unwrap_or_default();
        let rest = match self.trunk_prefix.match_start(digits, group) {
            None => return digits,
            Some((end, None)) => &digits[end..],
            Some((end, Some(captured))) => {
                buffer.clear();
                buffer.extend([added, &digits[captured], &digits[end..]]);
                buffer
            }
        };
        if self.fits(digits) && !self.fits(rest) { digits } else { rest }
    }
}

/// A regular expression over digits, parsed on first use. An empty one matches nothing.
#[derive(Debug)]
struct Pattern {
    source: &'static str,
    tree: OnceLock<Hir>,
}

impl Pattern {
    fn new(source: &'static str) -> Pattern {
        Pattern { source, tree: OnceLock::new() }
    }

    fn tree(&self) -> &Hir {
        self.tree.get_or_init(|| match self.source {
            "" => Hir::fail(),
            source => ParserBuilder::new().unicode(false).build().parse(source).expect("a valid pattern"),
        })
    }

    fn matches_all(&self, digits: &str) -> bool {
        Search::new(digits, 0).matches(self.tree(), 0, &|end| end == digits.len())
    }

    /// Where a match at the start of `digits` ends, and what its `group` captured.
    fn match_start(&self, digits: &str, group: u32) -> Option<(usize, Option<Range<usize>>)> {
        let (search, match_end) = (Search::new(digits, group), Cell::new(0));
        let accept = |end| {
            match_end.set(end);
            true
        };
        search.matches(self.tree(), 0, &accept).then(|| (match_end.get(), search.captured.take()))
    }
}

/// A backtracking match. The patterns are fixed, and repeat only a few times, so it is short.
struct Search<'a> {
    digits: &'a [u8],
    group: u32,
    captured: Cell<Option<Range<usize>>>,
}

/// Whether the rest of the pattern matches from a position.
type Rest<'a> = &'a dyn Fn(usize) -> bool;

impl Search<'_> {
    fn new(digits: &str, group: u32) -> Search<'_> {
        Search { digits: digits.as_bytes(), group, captured: Cell::new(None) }
    }

    fn matches(&self, node: &Hir, at: usize, rest: Rest) -> bool {
        match node.kind() {
            HirKind::Empty => rest(at),
            // `$` is the only assertion that the plans use.
            HirKind::Look(_) => at == self.digits.len() && rest(at),
            HirKind::Literal(literal) => self.digits[at..].starts_with(&literal.0) && rest(at + literal.0.len()),
            HirKind::Class(class) => self.digits.get(at).is_some_and(|&digit| contains(class, digit)) && rest(at + 1),
            HirKind::Alternation(choices) => choices.iter().any(|choice| self.matches(choice, at, rest)),
            HirKind::Concat(nodes) => self.matches_each(nodes, at, rest),
            HirKind::Repetition(run) => self.repeats(&run.sub, run.min, run.max.unwrap_or(u32::MAX), at, rest),
            HirKind::Capture(capture) => self.matches(&capture.sub, at, &|end| {
                let is_match = rest(end);
                if is_match && capture.index == self.group {
                    self.captured.set(Some(at..end));
                }
                is_match
            }),
        }
    }

    fn matches_each(&self, nodes: &[Hir], at: usize, rest: Rest) -> bool {
        let Some((first, others)) = nodes.split_first() else { return rest(at) };
        self.matches(first, at, &|end| self.matches_each(others, end, rest))
    }

    fn repeats(&self, node: &Hir, min: u32, max: u32, at: usize, rest: Rest) -> bool {
        let again = |end| end > at && self.repeats(node, min.saturating_sub(1), max - 1, end, rest);
        (max > 0 && self.matches(node, at, &again)) || (min == 0 && rest(at))
    }
}

fn contains(class: &Class, digit: u8) -> bool {
    match class {
        Class::Bytes(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&digit)),
        Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&char::from(digit))),
    }
}
