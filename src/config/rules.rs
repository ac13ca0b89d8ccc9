//! Checking the rule sections, which sources and table jobs share.

use super::problems::Place;
use crate::rules::RuleSettings;

/// Each section is checked by itself, so that a fault in one does not hide a fault in the next.
pub(super) fn check(rules: &RuleSettings, place: &mut Place<'_>) {
    let RuleSettings { standardize, cleanse, normalization, row_filters } = rules.clone();
    let none = RuleSettings::default;
    for section in [
        RuleSettings { standardize, ..none() },
        RuleSettings { cleanse, ..none() },
        RuleSettings { normalization, ..none() },
        RuleSettings { row_filters, ..none() },
    ] {
        for warning in place.take_keyed(section.check()).unwrap_or_default() {
            place.warn_if(true, "", warning);
        }
    }
}
