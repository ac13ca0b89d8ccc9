//! Open money by date. It is added up by day, and by month or year once the days are too many to draw.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::chart::{Stack, StackChart};
use crate::matching::kind::Kind;
use crate::report::{Event, Heading};
use crate::value::Date;

const STACKS_MAX: i32 = 72;
/// Currencies cannot be added, so each has its own chart. Those with the most open money get one.
const CHARTS_MAX: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Day,
    Month,
    /// So many years.
    Years(i32),
}

impl Step {
    fn next(self) -> Step {
        match self {
            Step::Day => Step::Month,
            Step::Month => Step::Years(1),
            Step::Years(years) => Step::Years(years * 10),
        }
    }

    /// The number of the period that holds `day`.
    fn period_of(self, day: i32) -> i32 {
        let (year, month, _) = Date::from_day(day).year_month_day();
        match self {
            Step::Day => day,
            Step::Month => (year * 12 + month - 1) as i32,
            Step::Years(years) => year as i32 / years,
        }
    }

    fn label(self, period: i32) -> String {
        match self {
            Step::Day => Date::from_day(period).to_string()[..10].to_owned(),
            Step::Month => format!("{:04}-{:02}", period / 12, period % 12 + 1),
            Step::Years(1) => period.to_string(),
            Step::Years(years) => format!("{}s", period * years),
        }
    }
}

/// The sums of one currency.
struct Periods<'h> {
    currency: &'h str,
    step: Step,
    /// For each period, one of its days, and minor units: open on the left, open on the right, and differences.
    sums: BTreeMap<i32, (i32, [i128; 3])>,
}

impl Periods<'_> {
    fn add(&mut self, day: i32, minor: [i128; 3]) {
        let (_, sums) = self.sums.entry(self.step.period_of(day)).or_insert((day, [0; 3]));
        *sums = std::array::from_fn(|series| sums[series] + minor[series]);
        if self.range().len() > STACKS_MAX as usize {
            self.step = self.step.next();
            std::mem::take(&mut self.sums).into_values().for_each(|(day, minor)| self.add(day, minor));
        }
    }

    fn range(&self) -> std::ops::Range<i32> {
        let ends = self.sums.first_key_value().zip(self.sums.last_key_value());
        ends.map_or(0..0, |((&first, _), (&last, _))| first..last + 1)
    }
}

pub(super) struct OpenMoney<'h> {
    heading: &'h Heading,
    currencies: Vec<Periods<'h>>,
}

impl<'h> OpenMoney<'h> {
    pub fn new(heading: &'h Heading) -> OpenMoney<'h> {
        let mut sums = heading.sums();
        sums.sort_by_key(|(currency, money)| {
            Reverse(money.absolute_discrepancy.map(|minor| minor / i128::from(heading.minor_units(currency))))
        });
        let periods = sums.iter().map(|&(currency, _)| Periods { currency, step: Step::Day, sums: BTreeMap::new() });
        OpenMoney { heading, currencies: periods.take(CHARTS_MAX).collect() }
    }

    pub fn add(&mut self, event: &Event<'_>) {
        let (row, mut minor) = (event.row, [0; 3]);
        if let Some(diff_minor) = event.shown_diff_minor() {
            minor[2] = diff_minor.abs();
        } else if matches!(event.kind, Kind::UnmatchedLeft | Kind::UnmatchedRight | Kind::AmbiguousGroup) {
            minor[row.name.source_position.min(1)] = i128::from(row.transaction.amount).abs();
        }
        let is_only_one = self.heading.summary.by_currency.is_empty();
        let periods = self.currencies.iter_mut().find(|periods| is_only_one || periods.currency == event.currency());
        if let Some(periods) = periods.filter(|_| minor != [0; 3]) {
            periods.add(row.transaction.date.day, minor);
        }
    }

    pub fn into_charts(self) -> Vec<StackChart> {
        let [left, right] = self.heading.side_names();
        let chart = |periods: &Periods<'_>| {
            let stack = |period| Stack {
                label: periods.step.label(period),
                parts: periods.sums.get(&period).map_or([0; 3], |(_, minor)| *minor),
            };
            StackChart {
                title: format!(
                    "Open money by date{}{}",
                    if periods.currency.is_empty() { "" } else { ", " },
                    periods.currency
                ),
                series: [left.clone(), right.clone(), "differences".to_owned()],
                decimals: self.heading.decimals(periods.currency).unwrap_or(0),
                stacks: periods.range().map(stack).collect(),
            }
        };
        self.currencies.iter().filter(|periods| !periods.sums.is_empty()).map(chart).collect()
    }
}
