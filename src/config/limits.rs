//! The keys for how far two rows may be apart, which a pair and its passes share.

use rust_decimal::Decimal;

use super::problems::Place;
use super::scalars::Limit;
use crate::error::quoted;
use crate::matching::plan::Limits;
use crate::{Error, Result};

const PERCENT_DECIMALS_MAX: u32 = 6;

/// Declares a struct with these keys after its own, as `with_shape_keys` does, and `limits` to read them.
macro_rules! with_limit_keys {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident { $($own:tt)* }) => {
        $(#[$attribute])*
        $visibility struct $name {
            $($own)*
            /// How many calendar days two dates may be apart, such as `3d`. Without it, dates are not compared.
            #[serde(default, deserialize_with = "super::scalars::filled")]
            #[schemars(regex(pattern = "^([0-9]+[dD])?$"))]
            date_window: Option<String>,
            /// How many minor units two amounts may be apart. The default is 0.
            amount_tolerance_minor: Option<u64>,
            /// The same in per cent of the left amount, up to 100. The wider of the two tolerances counts.
            amount_tolerance_pct: Option<super::scalars::Limit>,
        }

        impl $name {
            fn limits(&self) -> super::limits::WrittenLimits<'_> {
                super::limits::WrittenLimits {
                    date_window: self.date_window.as_deref(),
                    tolerance_minor: self.amount_tolerance_minor,
                    tolerance_pct: self.amount_tolerance_pct,
                }
            }
        }
    };
}
pub(super) use with_limit_keys;

/// The limits that a pair or a pass sets.
pub(super) struct WrittenLimits<'a> {
    pub date_window: Option<&'a str>,
    pub tolerance_minor: Option<u64>,
    pub tolerance_pct: Option<Limit>,
}

impl WrittenLimits<'_> {
    /// Each limit that is written replaces the inherited one.
    pub fn over(self, inherited: Limits, place: &mut Place<'_>) -> Limits {
        let window_days = self.date_window.and_then(|text| place.take("date_window", days(text)));
        let tolerance_pct = self.tolerance_pct.map_or(inherited.tolerance_pct, |Limit(pct)| {
            let is_wrong = pct > Decimal::ONE_HUNDRED || pct.scale() > PERCENT_DECIMALS_MAX;
            place.refuse_if(is_wrong, "amount_tolerance_pct", "must be from 0 to 100, with at most six decimals");
            pct
        });
        Limits {
            window_days: window_days.or(inherited.window_days),
            tolerance_minor: self.tolerance_minor.unwrap_or(inherited.tolerance_minor),
            tolerance_pct,
        }
    }
}

fn days(text: &str) -> Result<u32> {
    text.trim().strip_suffix(['d', 'D']).and_then(|digits| digits.parse().ok()).ok_or_else(|| {
        Error::config(format!("{} is not a number of days", quoted(text)))
            .with_help("write it like 3d; 0d is the same day")
    })
}
