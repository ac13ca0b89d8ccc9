//! Go layouts and `%` patterns, both compiled to one list of items.

use crate::error::{Error, Result, quoted};

/// A number within a date. Indexes [`Parts::numbers`](super::date_scan::Parts).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Year,
    ShortYear,
    Month,
    Day,
    DayOfYear,
    Hour,
    Hour12,
    Minute,
    Second,
}

impl Field {
    pub const COUNT: usize = Field::Second as usize + 1;

    pub fn width(self) -> usize {
        match self {
            Field::Year => 4,
            Field::DayOfYear => 3,
            _ => 2,
        }
    }
}

/// One step of a layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Item {
    /// One byte of literal text.
    Byte(u8),
    /// Reads any run of spaces.
    Space,
    /// The padding of `_2`: reads any run of spaces, or none.
    Padding,
    /// `is_padded` is for printing; `digits_min` for reading.
    Number {
        field: Field,
        is_padded: bool,
        digits_min: u8,
    },
    MonthName {
        is_long: bool,
    },
    WeekdayName {
        is_long: bool,
    },
    HalfOfDay,
    /// `.000`: a mark and exactly so many digits.
    Fraction {
        digits: usize,
    },
    /// `.999`: a mark and digits, or nothing.
    OptionalFraction,
    /// `%f`: digits with no mark of their own. Prints so many.
    BareFraction {
        digits: usize,
    },
    Offset,
    ZoneName,
    /// A final literal `Z`.
    Utc,
}

const fn padded(field: Field) -> Item {
    Item::Number { field, is_padded: true, digits_min: 1 }
}

const fn unpadded(field: Field) -> Item {
    Item::Number { field, is_padded: false, digits_min: 1 }
}

/// Where one token starts another, the longer comes first.
const GO_TOKENS: &[(&str, &[Item])] = &[
    ("January", &[Item::MonthName { is_long: true }]),
    ("Jan", &[Item::MonthName { is_long: false }]),
    ("Monday", &[Item::WeekdayName { is_long: true }]),
    ("Mon", &[Item::WeekdayName { is_long: false }]),
    ("MST", &[Item::ZoneName]),
    ("2006", &[padded(Field::Year)]),
    ("_2006", &[Item::Byte(b'_'), padded(Field::Year)]),
    ("002", &[padded(Field::DayOfYear)]),
    ("__2", &[Item::Padding, unpadded(Field::DayOfYear)]),
    ("_2", &[Item::Padding, unpadded(Field::Day)]),
    ("01", &[padded(Field::Month)]),
    ("02", &[padded(Field::Day)]),
    ("03", &[padded(Field::Hour12)]),
    ("04", &[padded(Field::Minute)]),
    ("05", &[padded(Field::Second)]),
    ("06", &[padded(Field::ShortYear)]),
    ("15", &[padded(Field::Hour)]),
    ("1", &[unpadded(Field::Month)]),
    ("2", &[unpadded(Field::Day)]),
    ("3", &[unpadded(Field::Hour12)]),
    ("4", &[unpadded(Field::Minute)]),
    ("5", &[unpadded(Field::Second)]),
    ("PM", &[Item::HalfOfDay]),
    ("pm", &[Item::HalfOfDay]),
];

const GO_OFFSETS: [&str; 5] = ["07:00:00", "070000", "07:00", "0700", "07"];

const PERCENT_CODES: &[(&str, Item)] = &[
    ("%Y", padded(Field::Year)),
    ("%y", padded(Field::ShortYear)),
    ("%m", padded(Field::Month)),
    ("%-m", unpadded(Field::Month)),
    ("%d", padded(Field::Day)),
    ("%-d", unpadded(Field::Day)),
    ("%j", padded(Field::DayOfYear)),
    ("%-j", unpadded(Field::DayOfYear)),
    ("%H", padded(Field::Hour)),
    ("%-H", unpadded(Field::Hour)),
    ("%I", padded(Field::Hour12)),
    ("%-I", unpadded(Field::Hour12)),
    ("%M", padded(Field::Minute)),
    ("%-M", unpadded(Field::Minute)),
    ("%S", padded(Field::Second)),
    ("%-S", unpadded(Field::Second)),
    ("%p", Item::HalfOfDay),
    ("%f", Item::BareFraction { digits: 6 }),
    ("%g", Item::BareFraction { digits: 3 }),
    ("%b", Item::MonthName { is_long: false }),
    ("%B", Item::MonthName { is_long: true }),
    ("%a", Item::WeekdayName { is_long: false }),
    ("%A", Item::WeekdayName { is_long: true }),
    ("%z", Item::Offset),
    ("%%", Item::Byte(b'%')),
];

pub(super) fn compile_go(layout: &str) -> Vec<Item> {
    let (mut items, mut rest) = (Vec::new(), layout.as_bytes());
    while let [first, after @ ..] = rest {
        // `Jan` and `Mon` that begin a longer word are text.
        let is_word = matches!(rest, [b'J', b'a', b'n', b'a'..=b'z', ..] | [b'M', b'o', b'n', b'a'..=b'z', ..]);
        let token =
            GO_TOKENS.iter().find(|(token, _)| rest.starts_with(token.as_bytes()) && !(is_word && token.len() == 3));
        let offset = GO_OFFSETS.iter().find(|token| b"-Z".contains(first) && after.starts_with(token.as_bytes()));
        let run = &after[..super::number::count_digits(after)];
        let is_fraction = |digit| b".,".contains(first) && !run.is_empty() && run.iter().all(|other| *other == digit);
        let len = if let Some((token, meaning)) = token {
            items.extend(*meaning);
            token.len()
        } else if let Some(token) = offset {
            items.push(Item::Offset);
            1 + token.len()
        } else if is_fraction(b'0') || is_fraction(b'9') {
            items.push(if is_fraction(b'0') { Item::Fraction { digits: run.len() } } else { Item::OptionalFraction });
            1 + run.len()
        } else {
            items.push(literal(*first));
            1
        };
        rest = &rest[len..];
    }
    finish(items)
}

pub(super) fn compile_percent(pattern: &str) -> Result<Vec<Item>> {
    let (mut items, mut rest) = (Vec::new(), pattern.as_bytes());
    while let [first, ..] = rest {
        let (len, item) = match PERCENT_CODES.iter().find(|(code, _)| rest.starts_with(code.as_bytes())) {
            Some((code, item)) => (code.len(), *item),
            None if *first != b'%' => (1, literal(*first)),
            None => {
                let code: String = pattern[pattern.len() - rest.len()..].chars().take(2).collect();
                let codes: Vec<&str> = PERCENT_CODES.iter().map(|(code, _)| *code).collect();
                let message = format!("the date pattern {} has an unknown code {}", quoted(pattern), quoted(&code));
                return Err(Error::config(message).with_help(format!("the codes are {}", codes.join(" "))));
            }
        };
        items.push(item);
        rest = &rest[len..];
    }
    Ok(finish(items))
}

fn literal(byte: u8) -> Item {
    if byte == b' ' { Item::Space } else { Item::Byte(byte) }
}

/// Settles what depends on an item's neighbours.
fn finish(mut items: Vec<Item>) -> Vec<Item> {
    if let Some(last @ Item::Byte(b'Z')) = items.last_mut() {
        *last = Item::Utc;
    }
    let is_digits = |item: &Item| matches!(item, Item::Number { .. } | Item::BareFraction { .. });
    for at in 0..items.len() {
        // Without a separator, `2026111` could be January or November.
        let touches_digits = items[..at].last().is_some_and(is_digits) || items.get(at + 1).is_some_and(is_digits);
        if let Item::Number { field, is_padded, digits_min } = &mut items[at]
            && (matches!(field, Field::Year | Field::ShortYear) || (*is_padded && touches_digits))
        {
            *digits_min = field.width() as u8;
        }
    }
    items
}

/// How often the items set any of `fields`.
pub(super) fn count_of(items: &[Item], fields: &[Field]) -> usize {
    let sets = |item: &&Item| match item {
        Item::Number { field, .. } => fields.contains(field),
        Item::MonthName { .. } => fields.contains(&Field::Month),
        _ => false,
    };
    items.iter().filter(sets).count()
}

/// The name of a part that the items would read twice, so that one reading would be lost.
pub(super) fn repeated_part(items: &[Item]) -> Option<&'static str> {
    let parts: [(&str, &[Field]); 6] = [
        ("year", &[Field::Year, Field::ShortYear]),
        ("month", &[Field::Month, Field::DayOfYear]),
        ("day", &[Field::Day, Field::DayOfYear]),
        ("hour", &[Field::Hour, Field::Hour12]),
        ("minute", &[Field::Minute]),
        ("second", &[Field::Second]),
    ];
    parts.into_iter().find(|(_, fields)| count_of(items, fields) > 1).map(|(name, _)| name)
}
