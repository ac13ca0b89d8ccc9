//! Finds the reference: the column of each file whose values turn up, once each, in the other.
//!
//! The sample of each file is looked for in the whole of the other, so neither order nor size matters. If no whole
//! cells are shared, the words of longer text are tried, since banks often put the reference there.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use ahash::AHashMap;

use super::money;
use super::survey::{Row, Survey};
use super::words::{self, mentions};
use crate::error::Result;
use crate::spill::Workspace;
use crate::value::Cell;

/// The most columns of one file that are tried as its reference.
const COLUMNS_MAX: usize = 12;
/// About how many rows of a sample keep the row that they met, to compare amounts with.
const PAIRS: usize = 100;
/// Ids of more shapes than this make no pattern that a person could check.
const SHAPES_MAX: usize = 4;

/// A column of each file, and the evidence that they hold the same ids.
pub struct Link {
    /// Left, then right.
    pub columns: [usize; 2],
    /// The share of one file's sampled rows whose value the other file has.
    pub overlap: f64,
    /// From 0 to 1.
    pub score: f64,
    /// Some rows that share a value, left and right.
    pub pairs: Vec<[Row; 2]>,
    /// For a column that has the id within longer text, the regex that finds it.
    pub patterns: [Option<String>; 2],
}

/// What of a cell is compared with the other file's ids.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Cell,
    Word,
}

/// One distinct value of one column of a sample.
struct Sought {
    column: usize,
    first_row: usize,
    count: u64,
}

/// How often a sought value stands in one column of the other file, and the first row that has it.
struct Found {
    count: u64,
    row: Option<Row>,
}

/// By position among the sought values, and column of the other file.
type Finds = AHashMap<(usize, usize), Found>;

/// Reads all of both files. Returns the links between them, best first.
pub fn read_and_link(surveys: &mut [Survey; 2], workspace: &Workspace) -> Result<Vec<Link>> {
    let mut links = link_by(Unit::Cell, surveys, workspace)?;
    if links.first().is_none_or(|best| best.overlap < 0.25) {
        links.extend(link_by(Unit::Word, surveys, workspace)?);
    }
    links.sort_by(|one, other| other.score.total_cmp(&one.score).then(one.columns.cmp(&other.columns)));
    let mut seen = HashSet::new();
    links.retain(|link| seen.insert(link.columns));
    Ok(links)
}

fn link_by(unit: Unit, [left, right]: &mut [Survey; 2], workspace: &Workspace) -> Result<Vec<Link>> {
    let mut links = search(unit, right, left, workspace)?;
    for link in &mut links {
        link.columns.reverse();
        link.patterns.reverse();
        link.pairs.iter_mut().for_each(|pair| pair.reverse());
    }
    links.extend(search(unit, left, right, workspace)?);
    links.iter_mut().for_each(|link| link.score *= plausibility(link, [left, right]));
    links.retain(|link| link.score > 0.0);
    links.sort_by(|one, other| other.score.total_cmp(&one.score));
    Ok(links)
}

/// The columns that could hold ids, likeliest first.
fn candidates(survey: &Survey) -> Vec<usize> {
    let mut ranked = Vec::new();
    for (at, name, tally) in survey.columns() {
        let is_named = mentions(name, words::REFERENCE);
        let distinct = survey.values(at).collect::<HashSet<_>>().len();
        let is_value = tally.holds_dates() && tally.dates.fits() == tally.filled
            || tally.looks_like_money() && tally.amounts.fits() == tally.filled
            || money::is_named_as_amount(name);
        // Names and codes repeat on both sides too, but have no digits.
        let has_digits = survey.mostly(at, |text| text.contains(|letter: char| letter.is_ascii_digit()));
        if is_named && !tally.holds_dates() || !is_value && has_digits && distinct as u64 * 20 > tally.filled {
            ranked.push((std::cmp::Reverse((is_named, distinct)), at));
        }
    }
    ranked.sort();
    ranked.into_iter().take(COLUMNS_MAX).map(|(_, at)| at).collect()
}

/// Looks for the values of `sampled` in all of `scanned`. The links have `sampled` first.
fn search(unit: Unit, sampled: &Survey, scanned: &mut Survey, workspace: &Workspace) -> Result<Vec<Link>> {
    let mut columns = candidates(scanned);
    if unit == Unit::Word {
        columns.retain(|&column| scanned.mostly(column, |text| text.contains(' ')));
        if columns.is_empty() {
            return Ok(Vec::new());
        }
    }
    let mut sought: Vec<Sought> = Vec::new();
    let mut by_text: AHashMap<&str, Vec<usize>> = AHashMap::new();
    for column in candidates(sampled) {
        for (first_row, row) in sampled.sample.iter().enumerate().filter(|(_, row)| !row.cell(column).text.is_empty()) {
            let known = by_text.entry(row.cell(column).text).or_default();
            match known.last().filter(|&&at| sought[at].column == column) {
                Some(&at) => sought[at].count += 1,
                None => {
                    known.push(sought.len());
                    sought.push(Sought { column, first_row, count: 1 });
                }
            }
        }
    }

    let kept = money::columns_of_interest(scanned);
    let stride = sampled.sample.len().div_ceil(PAIRS).max(1);
    let money_of = |cells: &[Cell], line| {
        let width = kept.last().map_or(0, |last| last + 1);
        Row::new(line, (0..width).map(|at| if kept.contains(&at) { cells[at] } else { Cell::NULL }))
    };
    let finds = scanned.read_all(workspace, |finds: &mut Finds, cells, line| {
        let mut look_up = |text: &str, column: usize| {
            for &at in by_text.get(text).into_iter().flatten() {
                let row = || sought[at].first_row.is_multiple_of(stride).then(|| money_of(cells, line));
                finds.entry((at, column)).or_insert_with(|| Found { count: 0, row: row() }).count += 1;
            }
        };
        for &column in &columns {
            match unit {
                Unit::Cell => look_up(cells[column].text, column),
                Unit::Word => words_of(cells[column].text).for_each(|word| look_up(word, column)),
            }
        }
    })?;

    let mut links: BTreeMap<[usize; 2], Link> = BTreeMap::new();
    let rows = sampled.sample.len() as f64;
    for ((at, column), found) in merged(finds) {
        let (sought, columns) = (&sought[at], [sought[at].column, column]);
        let link = links.entry(columns).or_insert(Link {
            columns,
            overlap: 0.0,
            score: 0.0,
            pairs: Vec::new(),
            patterns: [None, None],
        });
        link.overlap += sought.count as f64 / rows;
        // A value that many rows share, such as an account, tells little.
        link.score += 1.0 / sought.count.max(found.count) as f64 / rows;
        link.pairs.extend(found.row.map(|row| [sampled.sample[sought.first_row].clone(), row]));
    }
    let with_pattern = |link: Link| match unit {
        Unit::Cell => Some(link),
        Unit::Word => Some(Link { patterns: [None, Some(pattern_of(sampled.values(link.columns[0]))?)], ..link }),
    };
    Ok(links.into_values().filter_map(with_pattern).collect())
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| letter.is_whitespace() || ",;:#()".contains(letter));
    words.map(|word| word.trim_end_matches('.'))
}

/// A regex for ids like these: `INV-2041` gives `INV-\d+`. Bare digits keep their number, or any figure would do.
fn pattern_of<'a>(ids: impl Iterator<Item = &'a str>) -> Option<String> {
    let shape = |id: &str| {
        let runs = id.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
        let part = |run: &[u8]| match run[0].is_ascii_digit() {
            true if id.contains(char::is_alphabetic) => r"\d+".to_owned(),
            true => format!(r"\d{{{}}}", run.len()),
            false => regex::escape(&String::from_utf8_lossy(run)).replace(r"\-", "-"),
        };
        runs.map(part).collect::<String>()
    };
    let shapes: Vec<String> = ids.map(shape).collect::<BTreeSet<_>>().into_iter().rev().collect();
    (shapes.len() <= SHAPES_MAX).then(|| format!(r"\b({})\b", shapes.join("|")))
}

/// The finds of all workers, in an order that does not depend on them.
fn merged(finds: Vec<Finds>) -> BTreeMap<(usize, usize), Found> {
    let mut merged: BTreeMap<(usize, usize), Found> = BTreeMap::new();
    for (key, found) in finds.into_iter().flatten() {
        let all = merged.entry(key).or_insert(Found { count: 0, row: None });
        all.count += found.count;
        all.row = all.row.take().into_iter().chain(found.row).min_by_key(|row| row.line);
    }
    merged
}

/// How much the columns look like a reference, apart from their overlap: from 0 to 1.
fn plausibility(link: &Link, surveys: [&Survey; 2]) -> f64 {
    let either = |test: &dyn Fn(&Survey, usize) -> bool| (0..2).any(|side| test(surveys[side], link.columns[side]));
    let is_named = either(&|survey, at| mentions(&survey.names()[at], words::REFERENCE));
    let is_prose = either(&|survey, at| survey.mostly(at, |text| text.split_whitespace().count() > 2));
    let is_numeric = either(&|survey, at| survey.counts.columns[at].holds_amounts());
    let agreement = money::best_agreement(surveys, &link.pairs);
    // Two files that number their rows overlap perfectly, and pair rows that have nothing to do with each other.
    if is_numeric && !is_named && agreement < 0.2 {
        return 0.0;
    }
    (0.5 + agreement / 2.0) * if is_named { 1.0 } else { 0.8 } * if is_prose { 0.6 } else { 1.0 }
}
