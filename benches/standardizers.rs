//! Values a second on one core, for each standardizer, over thousands of varied values.

use std::hint::black_box;

use bumpalo::Bump;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use tieout::rules::standardize::{Standardizer, Status};

const VALUES: usize = 4096;

const GIVEN: &[&str] = &[
    "Robert", "mary", "BOB", "Wm.", "Priya", "Chen", "José", "Liz", "ahmed", "Dr. Anna", "Kate", "OLIVER", "Mike",
    "Sofia", "J.", "Noah", "emma", "Luis", "Grace", "TOM",
];
const FAMILY: &[&str] = &[
    "Smith",
    "MCDONALD",
    "o'brien",
    "Müller",
    "van der Berg",
    "Patel",
    "Nguyen",
    "GARCIA",
    "Lee Jr.",
    "Johnson",
    "brown",
    "Kowalski",
    "Bros., Inc.",
    "Rossi",
    "Okafor",
    "TANAKA",
    "Clark-Hill",
    "Davis",
    "Cohen",
    "silva",
];
const WORDS: &[&str] = &["oak", "Maple", "MAIN", "Cedar", "Elm", "Lincoln", "jackson", "Sunset", "Birch", "Adams"];
const DOMAINS: &[&str] = &["gmail.com", "Example.COM", "outlook.com", "example.org", "mail.example.co.uk", "me.com"];
const CITIES: &[&str] = &["Salem, OR", "St. Louis, MO", "New York, NY", "Austin, Texas", "San Jose CA", "MIAMI, FL"];

/// A small seeded generator, so that every run measures the same values.
struct Dice(u64);

impl Dice {
    fn between(&mut self, low: usize, high: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        low + (self.0 >> 33) as usize % (high - low + 1)
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.between(0, choices.len() - 1)]
    }

    /// One of `shapes`, with a digit for each `#`, and one from 2 to 9 for each `N`.
    fn digits(&mut self, shapes: &[&'static str]) -> String {
        let shape = self.pick(shapes);
        let mut digit = |low| char::from(b'0' + self.between(low, 9) as u8);
        shape.chars().map(|c| if c == '#' || c == 'N' { digit(if c == 'N' { 2 } else { 0 }) } else { c }).collect()
    }
}

fn name(dice: &mut Dice) -> String {
    format!("{} {}", dice.pick(GIVEN), dice.pick(FAMILY))
}

fn identifier(dice: &mut Dice) -> String {
    dice.digits(&["###-##-####", "PO-######", "000#####", "## #### ####", "0#######/##"])
}

fn email(dice: &mut Dice) -> String {
    let (first, dot, last) = (dice.pick(WORDS), dice.pick(&[".", "", "_"]), dice.pick(WORDS));
    format!("{first}{dot}{last}{}@{}", dice.digits(&["", "", "##", "+shop"]), dice.pick(DOMAINS))
}

fn us_phone(dice: &mut Dice) -> String {
    dice.digits(&[
        "(N##) N##-####",
        "N##-N##-####",
        "1.N##.N##.####",
        "+1 N## N## ####",
        "N##-N##-#### x##",
        "+44 20 7### ####",
    ])
}

fn european_phone(dice: &mut Dice) -> String {
    dice.digits(&[
        "020 7### ####",
        "07### ######",
        "+44 (0)161 ### ####",
        "+49 30 N#######",
        "0033 1 ## ## ## ##",
        "+39 02 #### ####",
    ])
}

fn date(dice: &mut Dice) -> String {
    let (year, month, day) = (dice.between(1990, 2030), dice.between(1, 12), dice.between(1, 28));
    let month_name = dice.pick(&["Jan", "MAR", "June", "Sep", "October", "Dec"]);
    match dice.between(0, 5) {
        0 => format!("{year}-{month:02}-{day:02}"),
        1 => format!("{month}/{day}/{year}"),
        2 => format!("{year}{month:02}{day:02}"),
        3 => format!("{day:02}-{month_name}-{:02}", year % 100),
        4 => format!("{month_name} {day}, {year}"),
        _ => format!("{year}-{month:02}-{day:02} {}:{:02}:00", dice.between(0, 23), dice.between(0, 59)),
    }
}

fn address_line(dice: &mut Dice) -> String {
    let (number, direction) = (dice.between(1, 9999), dice.pick(&["", "", "N ", "S.W. "]));
    let (street, suffix) = (dice.pick(WORDS), dice.pick(&["St", "Ave.", "Road", "blvd", "Ln", "DR"]));
    format!("{number} {direction}{street} {suffix}{}", dice.digits(&["", "", ", Apt N#", " Ste N##"]))
}

fn address(dice: &mut Dice) -> String {
    format!("{}, {} {}", address_line(dice), dice.pick(CITIES), dice.digits(&["#####", "#####", "#####-####"]))
}

fn standardizers(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("standardize");
    group.throughput(Throughput::Elements(VALUES as u64));
    let mut measure = |name: &str, option: Option<(&str, &str)>, value: fn(&mut Dice) -> String| {
        let options = Vec::from_iter(option.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let mut standardizer = Standardizer::new(name, &options).expect("a valid rule");
        let mut dice = Dice(1);
        let values: Vec<String> = (0..VALUES).map(|_| value(&mut dice)).collect();
        let mut scratch = Bump::new();
        let kept = values.iter().filter(|value| standardizer.apply(value, &scratch).1 == Status::Kept).count();
        assert!(kept < VALUES / 10, "{name} kept {kept} values, so this would time giving up");
        let label = option.map_or(name.to_owned(), |(_, value)| format!("{name} {value}"));
        group.bench_function(label, |bencher| {
            bencher.iter(|| {
                scratch.reset();
                for value in &values {
                    black_box(standardizer.apply(value, &scratch));
                }
            })
        });
    };
    for case in ["uppercase", "lowercase", "titlecase", "sentencecase", "unicode_fold", "name", "nickname_expand"] {
        measure(case, None, name);
    }
    for pattern in [r"\D", "^0+", "PO-|/.*"] {
        measure("strip", Some(("pattern", pattern)), identifier);
    }
    measure("email", None, email);
    measure("phone", Some(("default_country", "US")), us_phone);
    measure("phone", Some(("default_country", "GB")), european_phone);
    measure("date", Some(("locale", "en-US")), date);
    measure("address_line", None, address_line);
    measure("address", None, address);
}

criterion_group!(benches, standardizers);
criterion_main!(benches);
