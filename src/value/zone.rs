//! Time zones from the bundled database, so that every host gives the same days.
//!
//! A zone's changes from 1970 to 2106 are laid out once in a table of 16 KiB, and a look-up is then one load and one
//! comparison. Other years, and changes that follow each other closely, go to `jiff`.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};

use super::date::DAY_SECONDS;
use crate::error::{Error, Result, nearest, quoted};

/// A period is 2^22 seconds, about 49 days.
const PERIOD_BITS: u32 = 22;
const PERIOD_COUNT: usize = 1024;

/// The offsets in force during a period and a day either side of it, so that it serves clock times as well.
#[derive(Clone, Copy)]
struct Period {
    /// When `after` takes over; [`Period::CROWDED`] if one change does not describe the period.
    change_seconds: i64,
    before: i32,
    after: i32,
}

impl Period {
    const CROWDED: i64 = i64::MIN;
}

/// An IANA time zone. Cheap to clone.
#[derive(Clone)]
pub struct Zone {
    rules: TimeZone,
    periods: Arc<[Period]>,
}

impl Zone {
    /// The zone with this IANA name, such as `Europe/Berlin`.
    pub fn named(name: &str) -> Result<Zone> {
        let database = TimeZoneDatabase::bundled();
        let Some(rules) = database.get(name.trim()).ok().filter(|rules| !rules.is_unknown()) else {
            let names: Vec<String> = database.available().map(|known| known.as_str().to_owned()).collect();
            let help = match nearest(name, names.iter().map(String::as_str)) {
                Some(known) => format!("did you mean {}?", quoted(known)),
                None => r#"write an IANA name, such as "Europe/Berlin" or "UTC""#.to_owned(),
            };
            return Err(Error::config(format!("there is no time zone {}", quoted(name))).with_help(help));
        };
        Ok(Zone { periods: tabulate(&rules), rules })
    }

    pub fn name(&self) -> &str {
        self.rules.iana_name().unwrap_or("UTC")
    }

    #[inline(always)]
    fn period(&self, seconds: i64) -> Option<&Period> {
        self.periods.get((seconds >> PERIOD_BITS) as usize).filter(|period| period.change_seconds != Period::CROWDED)
    }

    /// The offset at an instant.
    #[inline(always)]
    pub(super) fn offset_at(&self, utc_seconds: i64) -> i32 {
        match self.period(utc_seconds) {
            Some(period) => {
                std::hint::select_unpredictable(utc_seconds < period.change_seconds, period.before, period.after)
            }
            None => self.offset_at_by_rules(utc_seconds),
        }
    }

    /// The offset of a time that the zone's clocks show. One that they skip or repeat has the offset before the change.
    #[inline(always)]
    pub(super) fn offset_of_clock(&self, clock_seconds: i64) -> i32 {
        let Some(period) = self.period(clock_seconds) else { return self.offset_of_clock_by_rules(clock_seconds) };
        let is_before = clock_seconds - i64::from(period.before.max(period.after)) < period.change_seconds;
        std::hint::select_unpredictable(is_before, period.before, period.after)
    }

    #[cold]
    fn offset_at_by_rules(&self, utc_seconds: i64) -> i32 {
        self.rules.to_offset(timestamp(utc_seconds)).seconds()
    }

    #[cold]
    fn offset_of_clock_by_rules(&self, clock_seconds: i64) -> i32 {
        match self.rules.to_ambiguous_timestamp(Offset::UTC.to_datetime(timestamp(clock_seconds))).offset() {
            AmbiguousOffset::Unambiguous { offset } => offset.seconds(),
            AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => before.seconds(),
        }
    }

    /// The offset that an abbreviation such as `CEST` has in this zone around a time that its clocks show.
    pub(super) fn offset_named(&self, abbreviation: &[u8], clock_seconds: i64) -> Option<i32> {
        let near_seconds = clock_seconds - i64::from(self.offset_of_clock(clock_seconds));
        [0, -1, 1, -91, 91, -182, 182].into_iter().find_map(|days| {
            let info = self.rules.to_offset_info(timestamp(near_seconds + days * DAY_SECONDS));
            (info.abbreviation().as_bytes() == abbreviation).then(|| info.offset().seconds())
        })
    }
}

impl fmt::Debug for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Zone").field(&self.name()).finish()
    }
}

fn tabulate(rules: &TimeZone) -> Arc<[Period]> {
    let start_of = |period: usize| (period as i64) << PERIOD_BITS;
    let first = timestamp(-DAY_SECONDS);
    let changes = rules.following(first).map(|change| (change.timestamp().as_second(), change.offset().seconds()));
    let mut offsets = vec![(i64::MIN, rules.to_offset(first).seconds())];
    offsets.extend(changes.take_while(|(seconds, _)| *seconds <= start_of(PERIOD_COUNT) + DAY_SECONDS));

    let in_force = |at_seconds: i64| offsets.partition_point(|(seconds, _)| *seconds <= at_seconds) - 1;
    let period = |at: usize| {
        let (first, last) = (in_force(start_of(at) - DAY_SECONDS), in_force(start_of(at + 1) + DAY_SECONDS));
        let change_seconds = match last - first {
            0 => i64::MAX,
            1 => offsets[last].0,
            _ => Period::CROWDED,
        };
        Period { change_seconds, before: offsets[first].1, after: offsets[last].1 }
    };
    (0..PERIOD_COUNT).map(period).collect()
}

/// `jiff` stops just short of 9999-12-31, which ledgers use for "never".
fn timestamp(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or(if seconds < 0 { Timestamp::MIN } else { Timestamp::MAX })
}
