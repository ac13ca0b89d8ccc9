//! The reference pass, with the duplicate policies.

use std::collections::BTreeSet;

use tieout::{Books, Config, Kind, Resources, ResultMode, Workspace};

use super::books::Row;

#[derive(Clone, Debug)]
pub struct Job {
    pub sides: [Vec<Row>; 2],
    pub window_days: Option<i64>,
    pub tolerance: i64,
    pub policy: &'static str,
}

/// A kind, and the numbers of its left and right row; 0 for none.
pub type Outcome = (Kind, u64, u64);

impl Job {
    pub fn pair_keys(&self) -> String {
        let window = self.window_days.map_or(String::new(), |days| format!(", date_window: {days}d"));
        format!("amount_tolerance_minor: {}{window}", self.tolerance)
    }

    /// The rows that the duplicate policy lets take part, with their numbers.
    fn survivors(&self, side: usize) -> Vec<(u64, &Row)> {
        let rows: Vec<(u64, &Row)> = (1..).zip(&self.sides[side]).collect();
        let survives = |&(number, row): &(u64, &Row)| {
            let same: Vec<_> = rows.iter().filter(|(_, other)| other.reference == row.reference).collect();
            let named: BTreeSet<_> =
                same.iter().map(|(_, other)| other.currency).filter(|code| !code.is_empty()).collect();
            let mut group = same.iter().filter(|(_, other)| named.len() < 2 || other.currency == row.currency);
            match self.policy {
                _ if row.reference.is_empty() => true,
                "merge" => group.next().unwrap().0 == number,
                "latest" => group.next_back().unwrap().0 == number,
                _ => true,
            }
        };
        rows.iter().copied().filter(survives).collect()
    }

    pub fn reconcile_naively(&self) -> BTreeSet<Outcome> {
        let (mut lefts, mut rights, mut outcomes) = (self.survivors(0), self.survivors(1), BTreeSet::new());
        lefts.sort_by_key(|(number, row)| (row.day, *number));
        for (round, kind) in (1..).zip([Kind::Match, Kind::Match, Kind::AmountDiff, Kind::TimingDiff]) {
            lefts.retain(|&(left_number, left)| {
                let rank = |(at, &(number, right)): (usize, &(u64, &Row))| {
                    let (gap, days) = ((left.amount - right.amount).abs(), (left.day - right.day).abs());
                    let (amount_ok, date_ok) =
                        (gap <= self.tolerance, self.window_days.is_none_or(|most| days <= most));
                    let may_pair = !left.reference.is_empty()
                        && left.reference == right.reference
                        && (left.currency == right.currency || left.currency.is_empty() || right.currency.is_empty());
                    let fits = [gap == 0 && date_ok, amount_ok && date_ok, date_ok, amount_ok][round - 1];
                    (may_pair && fits).then_some((if round == 4 { days } else { gap }, right.day, number, at))
                };
                let best = rights.iter().enumerate().filter_map(rank).min();
                best.map(|(.., at)| outcomes.insert((kind, left_number, rights.remove(at).0))).is_none()
            });
        }
        outcomes.extend(lefts.iter().map(|(number, _)| (Kind::UnmatchedLeft, *number, 0)));
        outcomes.extend(rights.iter().map(|(number, _)| (Kind::UnmatchedRight, *number, 0)));
        outcomes
    }
}

/// What the engine finds.
pub fn outcomes(config: &Config, resources: &Resources) -> Vec<Outcome> {
    let workspace = Workspace::new(resources).unwrap();
    let books = Books::open(&config.pair(None).unwrap(), &workspace).unwrap();
    let (_, mut events) = books.reconcile(ResultMode::All).unwrap().into_events(false).unwrap();
    let mut found = Vec::new();
    for kind in Kind::ALL.into_iter().filter(|&kind| kind < Kind::Duplicate) {
        let collect = |event: &tieout::report::Event| {
            found.push((kind, event.row.name.number, event.right.map_or(0, |row| row.name.number)));
            Ok(())
        };
        events.for_each(kind, collect).unwrap();
    }
    found
}
