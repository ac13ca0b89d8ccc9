//! Which columns hold a file's money, and which way it points.
//!
//! Headings and the look of the cells rank the candidates. Rows that share a reference then show which candidates of
//! the two files agree, and whether one file has the opposite signs or counts in cents.

use std::cmp::Reverse;

use super::survey::{Row, Survey};
use super::tally::Tally;
use super::words::{self, mentions};
use crate::value::Decimal;

const CANDIDATES_MAX: usize = 8;

/// How sure it is, without the other file, that some columns hold the amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Whole numbers under a heading that says nothing.
    Numbers,
    LooksLikeMoney,
    /// Headed "net" or "total".
    Suggested,
    Named,
}

/// A column with the words that it has for each direction.
#[derive(Clone)]
pub struct Signs {
    pub column: usize,
    pub negative: &'static str,
    pub positive: &'static str,
}

/// One way to get an amount from a row.
#[derive(Clone)]
pub struct Money {
    /// The amount, or the credit.
    pub column: usize,
    pub debit: Option<usize>,
    pub debit_is_signed: bool,
    pub signs: Option<Signs>,
    pub rank: Rank,
}

impl Money {
    pub fn columns(&self) -> impl Iterator<Item = usize> + use<> {
        self.debit.into_iter().chain([self.column])
    }

    /// The tally of its columns together.
    pub fn tally(&self, survey: &Survey) -> Tally {
        let mut tally = survey.counts.columns[self.column].clone();
        self.debit.into_iter().for_each(|debit| tally.merge(survey.counts.columns[debit].clone()));
        tally
    }

    /// The row's amount in major units.
    pub fn of(&self, row: &Row, survey: &Survey) -> Option<Decimal> {
        let read = |column: usize| match row.cell(column) {
            cell if cell.text.is_empty() => self.debit.map(|_| Decimal::ZERO),
            cell => survey.counts.columns[column].amounts.best().read(cell).ok()?.to_decimal().ok(),
        };
        let debit = self.debit.map_or(Some(Decimal::ZERO), read)?;
        let amount = read(self.column)?.checked_sub(if self.debit_is_signed { -debit } else { debit })?;
        let is_negative = |signs: &Signs| row.cell(signs.column).text.to_lowercase() == signs.negative;
        Some(if self.signs.as_ref().is_some_and(is_negative) { -amount } else { amount })
    }
}

pub fn is_named_as_amount(heading: &str) -> bool {
    mentions(heading, words::AMOUNT) && !mentions(heading, words::NOT_AMOUNT)
}

/// The ways to read the file's money, likeliest first.
pub fn candidates(survey: &Survey) -> Vec<Money> {
    let mut found: Vec<Money> = debit_and_credit(survey).into_iter().collect();
    let paired: Vec<usize> = found.iter().flat_map(Money::columns).collect();
    for (column, name, tally) in survey.columns().filter(|(column, ..)| !paired.contains(column)) {
        let is_full = tally.filled * 10 >= survey.counts.rows * 9;
        let rank = match () {
            () if !tally.holds_amounts() || mentions(name, words::NOT_AMOUNT) => continue,
            () if is_named_as_amount(name) && is_full => Rank::Named,
            () if is_named_as_amount(name) => Rank::LooksLikeMoney,
            () if !is_full || tally.holds_dates() => continue,
            () if mentions(name, words::MAYBE_AMOUNT) => Rank::Suggested,
            () if tally.looks_like_money() => Rank::LooksLikeMoney,
            () => Rank::Numbers,
        };
        let signs = if tally.negative == 0 { sign_column(survey) } else { None };
        found.push(Money { column, debit: None, debit_is_signed: false, signs, rank });
    }
    // A column headed "Amount" whose cells do not read is damaged. It must be reported, not replaced by another.
    if found.iter().all(|money| money.rank < Rank::Suggested) {
        let is_numeric = |column| survey.mostly(column, |text| text.contains(char::is_numeric));
        let mut named = survey.columns().filter(|(column, name, _)| is_named_as_amount(name) && is_numeric(*column));
        if let Some((column, ..)) = named.find(|(_, _, tally)| !tally.holds_amounts()) {
            return vec![Money { column, debit: None, debit_is_signed: false, signs: None, rank: Rank::Named }];
        }
    }
    found.sort_by_key(|money| Reverse(money.rank));
    found.truncate(CANDIDATES_MAX);
    found
}

/// The columns, in order, that any reading of the file's money may need.
pub fn columns_of_interest(survey: &Survey) -> Vec<usize> {
    let is_marker = |tally: &Tally| tally.codes.as_ref().is_some_and(|codes| codes.len() <= 4);
    let of_interest = survey.columns().filter(|(_, _, tally)| tally.holds_amounts() || is_marker(tally));
    of_interest.map(|(column, ..)| column).take(64).collect()
}

fn debit_and_credit(survey: &Survey) -> Option<Money> {
    let headed = |own: &'static str, opposite: &'static str| {
        let fits = |name: &str| mentions(name, own) && !mentions(name, opposite) && !mentions(name, words::NOT_AMOUNT);
        survey.columns().find(|(_, name, tally)| fits(name) && (tally.filled == 0 || tally.holds_amounts()))
    };
    let ((debit, _, debits), (column, _, credits)) =
        (headed(words::DEBIT, words::CREDIT)?, headed(words::CREDIT, words::DEBIT)?);
    let debit_is_signed = debits.negative > 0 && debits.positive == 0;
    let money = Money { column, debit: Some(debit), debit_is_signed, signs: None, rank: Rank::Named };
    (debits.filled + credits.filled > 0).then_some(money)
}

fn sign_column(survey: &Survey) -> Option<Signs> {
    survey.columns().find_map(|(column, name, tally)| {
        let codes: Vec<String> = tally.codes.as_ref()?.iter().map(|code| code.to_lowercase()).collect();
        let has = |word: &str| codes.iter().any(|code| code == word);
        let fits = |&(negative, positive): &(&str, &str)| {
            // A lone "C" or "S" could be anything, unless the heading lists it.
            let is_clear = has(negative) && has(positive) || negative.len() > 1 || mentions(name, negative);
            !codes.is_empty() && is_clear && codes.iter().all(|code| code == negative || code == positive)
        };
        words::SIGNS.into_iter().find(fits).map(|(negative, positive)| Signs { column, negative, positive })
    })
}

/// How the amounts of rows that share a reference compare. Zeros say nothing, and are left out.
#[derive(Clone, Copy, Default)]
pub struct Agreement {
    pub pairs: usize,
    /// Equal in size, or a hundred times apart, and with the same sign.
    pub same_sign: usize,
    pub opposite_sign: usize,
    /// For each side, how often it had a hundred times the other's amount.
    pub in_cents: [usize; 2],
}

impl Agreement {
    pub fn of(money: [&Money; 2], surveys: [&Survey; 2], pairs: &[[Row; 2]]) -> Agreement {
        let mut agreement = Agreement::default();
        for pair in pairs {
            let amount = |side: usize| money[side].of(&pair[side], surveys[side]).filter(|amount| !amount.is_zero());
            let (Some(left), Some(right)) = (amount(0), amount(1)) else { continue };
            agreement.pairs += 1;
            let is_in_cents = |one: Decimal, other: Decimal| other.abs().checked_mul(100.into()) == Some(one.abs());
            let in_cents = [is_in_cents(left, right), is_in_cents(right, left)];
            if left.abs() == right.abs() || in_cents.contains(&true) {
                let is_opposite = left.is_sign_negative() != right.is_sign_negative();
                agreement.same_sign += usize::from(!is_opposite);
                agreement.opposite_sign += usize::from(is_opposite);
                (0..2).for_each(|side| agreement.in_cents[side] += usize::from(in_cents[side]));
            }
        }
        agreement
    }

    pub fn agreeing(&self) -> usize {
        self.same_sign + self.opposite_sign
    }

    /// Whether `count` is nearly all of the agreeing pairs, and more than one chance pair.
    pub fn is_rule(&self, count: usize) -> bool {
        count >= 2 && count * 10 >= self.agreeing() * 9 && count * 2 >= self.pairs
    }
}

/// The share of `pairs` whose amounts agree, under the reading that suits them best.
pub fn best_agreement(surveys: [&Survey; 2], pairs: &[[Row; 2]]) -> f64 {
    let [left, right] = surveys.map(|survey| {
        let all = candidates(survey);
        let floor = all.first().map_or(Rank::Numbers, |best| best.rank.min(Rank::LooksLikeMoney));
        all.into_iter().filter(|money| money.rank >= floor).collect::<Vec<_>>()
    });
    let each = left.iter().flat_map(|left| right.iter().map(move |right| Agreement::of([left, right], surveys, pairs)));
    each.map(|agreement| agreement.agreeing() as f64 / pairs.len().max(1) as f64).fold(0.0, f64::max)
}

/// The candidates of each file that are as good as any, and how the first of each agree. More than one is a question.
pub fn choose(candidates: &[Vec<Money>; 2], surveys: [&Survey; 2], pairs: &[[Row; 2]]) -> ([Vec<Money>; 2], Agreement) {
    let best_of = |side: usize| {
        let standing = |money: &Money| {
            // Two columns of plain numbers that agree are likelier to be ids than amounts.
            let floor = candidates[1 - side].first().map_or(Rank::Numbers, |best| best.rank.min(Rank::LooksLikeMoney));
            let with = |other: &Money| {
                Agreement::of(if side == 0 { [money, other] } else { [other, money] }, surveys, pairs).agreeing()
            };
            let agreeing = candidates[1 - side].iter().filter(|other| other.rank >= floor).map(with).max().unwrap_or(0);
            let mostly_agrees = agreeing * 2 > pairs.len();
            (money.rank > Rank::Numbers, mostly_agrees, money.rank, if mostly_agrees { agreeing } else { 0 })
        };
        let top = candidates[side].iter().map(standing).max();
        let mut best: Vec<Money> = Vec::new();
        for money in candidates[side].iter().filter(|money| Some(standing(money)) == top) {
            let survey = surveys[side];
            let is_equal =
                |other: &Money| survey.sample.iter().all(|row| money.of(row, survey) == other.of(row, survey));
            if !best.iter().any(is_equal) {
                best.push(money.clone());
            }
        }
        best
    };
    let best = [best_of(0), best_of(1)];
    let agreement = match (best[0].first(), best[1].first()) {
        (Some(left), Some(right)) => Agreement::of([left, right], surveys, pairs),
        _ => Agreement::default(),
    };
    (best, agreement)
}
