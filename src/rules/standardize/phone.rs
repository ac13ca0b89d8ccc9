//! `phone`: E.164 by the rules and metadata of libphonenumber, which the tests hold it to.

use super::phone_plan::Plan;
use crate::error::quoted;
use crate::{Error, Result};

/// Far more than an exit code, a calling code and the longest national number.
const DIGITS_MAX: usize = 40;

#[derive(Clone, Debug)]
pub(super) struct Phone {
    home: Option<&'static Plan>,
    digits: String,
    buffers: [String; 2],
}

impl Phone {
    pub(super) fn new(default_country: Option<&str>) -> Result<Phone> {
        let plan = |country| {
            Plan::of_country(country).ok_or_else(|| {
                Error::config(format!("default_country {} is not a country with a calling code", quoted(country)))
                    .with_help("give its ISO 3166 code of two letters, such as US, GB or DE")
            })
        };
        Ok(Phone { home: default_country.map(plan).transpose()?, digits: String::new(), buffers: Default::default() })
    }

    pub(super) fn standardize(&mut self, text: &str, out: &mut String) -> Option<()> {
        let (number, extension) = split_extension(text.trim());
        let after_plus = number.strip_prefix('+');
        self.digits.clear();
        for c in after_plus.unwrap_or(number).chars() {
            match c {
                '0'..='9' if self.digits.len() < DIGITS_MAX => self.digits.push(c),
                ' ' | '\u{a0}' | '\u{202f}' | '(' | ')' | '-' | '.' | '/' => {}
                _ => return None,
            }
        }
        let [first_buffer, second_buffer] = &mut self.buffers;
        let (plan, national) = match after_plus {
            // Some people write both a plus and their exit code.
            Some(_) => {
                Plan::of_number(&self.digits).or_else(|| Plan::of_number(self.home?.after_exit_code(&self.digits)?))?
            }
            None => dialled_from(self.home?, &self.digits, first_buffer)?,
        };
        let shorter = plan.without_trunk_prefix(national, second_buffer);
        let national = if plan.has_full_length(shorter) || plan.is_too_long(shorter) { shorter } else { national };
        main_plan(plan)?.has_full_length(national).then_some(())?;

        out.extend(["+", plan.calling_code, national]);
        if let Some(extension) = extension {
            out.extend([";ext=", extension]);
        }
        Some(())
    }
}

/// The plan and national number that `digits` reaches from `home`.
fn dialled_from<'a>(home: &'static Plan, digits: &'a str, buffer: &'a mut String) -> Option<(&'static Plan, &'a str)> {
    if let Some(abroad) = home.after_exit_code(digits) {
        return Plan::of_number(abroad);
    }
    // The home calling code may stand without its plus, if the number makes sense only that way.
    if let Some(rest) = digits.strip_prefix(home.calling_code) {
        let rest = home.without_trunk_prefix(rest, buffer);
        if home.is_too_long(digits) || (!home.fits(digits) && home.fits(rest)) {
            return Some((main_plan(home)?, rest));
        }
    }
    Some((home, digits))
}

/// The plan that speaks for all countries with the same calling code.
fn main_plan(plan: &Plan) -> Option<&'static Plan> {
    Plan::of_number(plan.calling_code).map(|(main, _)| main)
}

/// The number, and the digits of its extension.
fn split_extension(text: &str) -> (&str, Option<&str>) {
    let (before, digits) = text.split_at(text.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let before = before.trim_end();
    let number = [";ext=", "ext.", "ext", "x", "#"].into_iter().find_map(|marker| {
        let (number, end) = before.split_at_checked(before.len().checked_sub(marker.len())?)?;
        end.eq_ignore_ascii_case(marker).then_some(number)
    });
    match number {
        Some(number) if !digits.is_empty() => (number.trim_end(), Some(digits)),
        _ => (text, None),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::strategy::ValueTree;
    use proptest::test_runner::TestRunner;
    use rlibphonenumber::{NumberLengthType, PHONE_NUMBER_UTIL as LIBRARY, PhoneNumberFormat, Region};

    use super::*;

    fn by_library(text: &str, region: Region) -> Option<String> {
        let number = LIBRARY.parse(text, Some(region)).ok()?;
        let is_full = LIBRARY.is_possible_number_with_reason(&number) == Ok(NumberLengthType::IsPossible);
        is_full.then(|| LIBRARY.format(&number, PhoneNumberFormat::E164).into_owned())
    }

    #[test]
    fn every_country_agrees_with_libphonenumber() {
        const SAMPLES: usize = 12;
        let mut runner = TestRunner::deterministic();
        let random_digits =
            proptest::collection::vec(proptest::char::range('0', '9'), 4..13).prop_map(String::from_iter);
        let mut rewritten = 0;
        let mut regions: Vec<Region> = LIBRARY.get_supported_regions().collect();
        regions.sort_by_key(|region| format!("{region:?}"));
        for region in regions {
            let mut phone = Phone::new(Some(&format!("{region:?}"))).unwrap();
            let code = LIBRARY.get_country_code_for_region(region).unwrap();
            let example = LIBRARY.get_example_number(region).unwrap().national_number.to_string();
            let random = (0..SAMPLES).map(|_| random_digits.new_tree(&mut runner).unwrap().current());
            for digits in random.chain([example]) {
                for opening in ["", "0", "1", "8", "00", "011", "+", "+00", "C", "C0", "+C", "+C0", "00C"] {
                    let (text, mut out) = (opening.replace('C', &code.to_string()) + &digits, String::new());
                    let ours = phone.standardize(&text, &mut out).map(|()| out);
                    assert_eq!(ours, by_library(&text, region), "{text} from {region:?}");
                    rewritten += usize::from(ours.is_some());
                }
            }
        }
        assert!(rewritten > 5000);
    }
}
