//! `date`: `YYYY-MM-DD` from the usual spellings. A value with two possible readings is kept, never guessed.

use super::text::tidy;
use crate::error::quoted;
use crate::{Error, Result};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Clone, Debug)]
pub(super) struct Date {
    order: Option<Order>,
    tidied: String,
}

/// How a locale reads `03/04/2025`.
#[derive(Clone, Copy, Debug)]
enum Order {
    MonthFirst,
    DayFirst,
}

#[derive(Clone, Copy, PartialEq)]
struct Day {
    year: u32,
    month: u32,
    day: u32,
}

/// A run of digits.
#[derive(Clone, Copy)]
struct Number {
    value: u32,
    digits: usize,
}

/// The text not read yet.
struct Reader<'a>(&'a [u8]);

impl Date {
    pub(super) fn new(locale: Option<&str>) -> Result<Date> {
        let order = |locale| {
            Order::of(locale).ok_or_else(|| {
                Error::config(format!("locale {} has no known order of day and month", quoted(locale))).with_help(
                    "month first: en-US, en-PH, es-PR, es-PA; day first: en-GB, en-AU, en-IE, en-IN, en-NZ, \
                     or de, es, fr, it, nl, pl, pt, ru, tr with a region other than CA, as in fr-FR",
                )
            })
        };
        Ok(Date { order: locale.map(order).transpose()?, tidied: String::new() })
    }

    pub(super) fn standardize(&mut self, text: &str, out: &mut String) -> Option<()> {
        // Most values are tidy already, and no untidy one can be read.
        rewrite(text, self.order, out).or_else(|| {
            out.clear();
            rewrite(tidy(text, &mut self.tidied), self.order, out)
        })
    }
}

fn rewrite(text: &str, order: Option<Order>, out: &mut String) -> Option<()> {
    let mut reader = Reader(text.as_bytes());
    let Day { year, month, day } = reader.day(order)?;
    push_two_digits(year / 100, out);
    push_two_digits(year % 100, out);
    for part in [month, day] {
        out.push('-');
        push_two_digits(part, out);
    }
    if reader.0.is_empty() { Some(()) } else { reader.rewrite_time(out) }
}

#[inline]
fn push_two_digits(value: u32, out: &mut String) {
    out.push(char::from(b'0' + (value / 10 % 10) as u8));
    out.push(char::from(b'0' + (value % 10) as u8));
}

impl Order {
    fn of(locale: &str) -> Option<Order> {
        let locale = locale.to_ascii_lowercase();
        let (language, region) = locale.split_once(['-', '_']).map_or((&*locale, None), |(a, b)| (a, Some(b)));
        if region.is_some_and(|region| region.len() != 2 || !region.bytes().all(|byte| byte.is_ascii_lowercase())) {
            return None;
        }
        match (language, region) {
            ("en", Some("us" | "ph")) | ("es", Some("pr" | "pa")) => Some(Order::MonthFirst),
            ("en", Some("gb" | "au" | "ie" | "in" | "nz")) => Some(Order::DayFirst),
            // Canada uses both orders, and the order of Spanish and French depends on the region.
            (_, Some("ca")) | ("es" | "fr", None) => None,
            ("de" | "es" | "fr" | "it" | "nl" | "pl" | "pt" | "ru" | "tr", _) => Some(Order::DayFirst),
            _ => None,
        }
    }
}

impl Day {
    #[inline]
    fn new(year: u32, month: u32, day: u32) -> Option<Day> {
        let civil = jiff::civil::Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?);
        (year >= 1000 && civil.is_ok()).then_some(Day { year, month, day })
    }
}

impl Number {
    fn short(self) -> Option<u32> {
        (self.digits <= 2).then_some(self.value)
    }

    fn two_digits_up_to(self, max: u32) -> Option<u32> {
        (self.digits == 2 && self.value <= max).then_some(self.value)
    }

    fn year(self) -> Option<u32> {
        match (self.digits, self.value) {
            (4, year) => Some(year),
            (2, year @ ..=68) => Some(2000 + year),
            (2, year) => Some(1900 + year),
            _ => None,
        }
    }
}

impl<'a> Reader<'a> {
    fn day(&mut self, order: Option<Order>) -> Option<Day> {
        if self.0.first()?.is_ascii_alphabetic() {
            let month = self.month_name()?;
            self.gap()?;
            let day = self.number()?.short()?;
            self.ordinal_suffix();
            self.gap()?;
            return Day::new(self.number()?.year()?, month, day);
        }
        let first = self.number()?;
        if first.digits == 8 {
            return Day::new(first.value / 10_000, first.value / 100 % 100, first.value % 100);
        }
        if let [separator @ (b'-' | b'/' | b'.'), b'0'..=b'9', ..] = *self.0 {
            return self.rest_of_numeric_day(first, separator, order);
        }
        self.ordinal_suffix();
        self.gap()?;
        let month = self.month_name()?;
        self.gap()?;
        let last = self.number()?;
        let (year, day) = if first.digits == 4 { (first, last) } else { (last, first) };
        Day::new(year.year()?, month, day.short()?)
    }

    fn rest_of_numeric_day(&mut self, first: Number, separator: u8, order: Option<Order>) -> Option<Day> {
        let second = self.number_after(separator)?.short()?;
        let third = self.number_after(separator)?;
        if first.digits == 4 {
            return Day::new(first.value, second, third.short()?);
        }
        let (first, year) = (first.short()?, third.year()?);
        match order {
            Some(Order::MonthFirst) => Day::new(year, first, second),
            Some(Order::DayFirst) => Day::new(year, second, first),
            // `13/04/25` could start with its year.
            None if third.digits == 2 => None,
            None if first > 12 || first == second => Day::new(year, second, first),
            None if second > 12 => Day::new(year, first, second),
            None => None,
        }
    }

    /// Reads all that is left as a time of day, and appends it unless it is midnight with no zone.
    fn rewrite_time(&mut self, out: &mut String) -> Option<()> {
        (self.skip("t") || self.skip(" ")).then_some(())?;
        let hour = self.number()?.short()?;
        let minute = self.number_after(b':')?.two_digits_up_to(59)?;
        let (mut second, mut fraction) = (0, [].as_slice());
        if self.skip(":") {
            second = self.number()?.two_digits_up_to(59)?;
            if self.skip(".") {
                fraction = Some(self.take_while(u8::is_ascii_digit)).filter(|digits| !digits.is_empty())?;
            }
        }
        let half_day_hours = if self.skip(" am") { Some(0) } else { self.skip(" pm").then_some(12) };
        let hour = match half_day_hours {
            Some(start) if (1..=12).contains(&hour) => start + hour % 12,
            None if hour < 24 => hour,
            _ => return None,
        };
        let zone = self.0;
        if self.skip("+") || self.skip("-") {
            self.number()?.two_digits_up_to(23)?;
            self.number_after(b':')?.two_digits_up_to(59)?;
        }
        (self.0.is_empty() || zone == b"Z").then_some(())?;

        if zone.is_empty() && hour + minute + second == 0 && fraction.iter().all(|&digit| digit == b'0') {
            return Some(());
        }
        for (separator, part) in [('T', hour), (':', minute), (':', second)] {
            out.push(separator);
            push_two_digits(part, out);
        }
        if !fraction.is_empty() {
            out.push('.');
        }
        fraction.iter().chain(zone).for_each(|&byte| out.push(char::from(byte)));
        Some(())
    }

    #[inline]
    fn month_name(&mut self) -> Option<u32> {
        let word = self.take_while(u8::is_ascii_alphabetic);
        let start = word.first_chunk::<3>()?.map(|letter| letter.to_ascii_lowercase());
        let index = MONTHS.iter().position(|month| month.as_bytes().starts_with(&start))?;
        (word.len() == 3 || word.eq_ignore_ascii_case(MONTHS[index].as_bytes())).then_some(index as u32 + 1)
    }

    fn ordinal_suffix(&mut self) -> bool {
        self.skip("st") || self.skip("nd") || self.skip("rd") || self.skip("th")
    }

    /// What stands between a month's name and a number.
    fn gap(&mut self) -> Option<()> {
        let ([b',' | b'.', b' ', rest @ ..] | [b' ' | b'-' | b'/' | b'.' | b',', rest @ ..]) = self.0 else {
            return None;
        };
        self.0 = rest;
        Some(())
    }

    #[inline]
    fn number(&mut self) -> Option<Number> {
        let mut number = Number { value: 0, digits: 0 };
        while let [digit @ b'0'..=b'9', rest @ ..] = self.0 {
            // No caller accepts enough digits to wrap.
            number.value = number.value.wrapping_mul(10).wrapping_add(u32::from(digit - b'0'));
            number.digits += 1;
            self.0 = rest;
        }
        (number.digits > 0).then_some(number)
    }

    #[inline]
    fn number_after(&mut self, separator: u8) -> Option<Number> {
        self.0 = self.0.strip_prefix(&[separator])?;
        self.number()
    }

    #[inline]
    fn take_while(&mut self, is_wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| is_wanted(byte)).count());
        self.0 = rest;
        taken
    }

    /// Passes over `expected`, in any case, if it comes next.
    #[inline]
    fn skip(&mut self, expected: &str) -> bool {
        match self.0.split_at_checked(expected.len()) {
            Some((next, rest)) if next.eq_ignore_ascii_case(expected.as_bytes()) => self.0 = rest,
            _ => return false,
        }
        true
    }
}
