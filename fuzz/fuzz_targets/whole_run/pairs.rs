//! Transaction jobs: one check for each model.

use arbitrary::{Result, Unstructured};
use tieout::rules::phonetic::Codec;

use crate::Room;
use crate::models::books::{Events, Job, Limits, Row};
use crate::models::buckets::{PASS_KINDS, check_buckets, pass_yaml};
use crate::models::{self, resources};
use crate::spelling::Spelling;

const WORDS: [&str; 16] =
    ["", "", "", "", "Smith", "SMYTH", "Schmidt", "ltd", "Robert", "Rupert", "acme", "ACME", "42", "Lee", "x", "Oy"];

/// The rows of each source, and its file.
struct Sources {
    books: Vec<Vec<Row>>,
    files: Vec<(Vec<u8>, String)>,
}

impl Sources {
    /// Takes the rest of the input. Rows draw on few values, so that they compete for partners.
    fn any(input: &mut Unstructured, count: usize) -> Result<Sources> {
        let spellings = (0..count).map(|_| Spelling::any(input)).collect::<Result<Vec<_>>>()?;
        let (unit, reference_len) = (*input.choose(&[1, 1, 999, 12_345_678])?, *input.choose(&[1, 7, 15, 40, 700])?);
        // A job is refused if rows without a currency would meet one that has other than two decimals.
        let rare = *input.choose(&[["", "", "USD"], ["USD", "JPY", "BHD"]])?;
        let mut books = vec![Vec::new(); count];
        while let Ok(&[side, day, amount, reference, first, second]) = input.bytes(6) {
            let words = [first & 15, first >> 4, second & 15].map(|at| WORDS[usize::from(at)]);
            books[usize::from(side) % count].push(Row {
                day: i64::from(day % 32),
                amount: i64::from(amount as i8) * unit,
                currency: rare.get(usize::from(side >> 5)).unwrap_or(&"EUR"),
                reference: if reference < 32 { String::new() } else { format!("R{:0reference_len$}", reference / 2) },
                name: words.join(" ").trim().to_owned(),
            });
        }
        let files = spellings.iter().zip(&books).map(|(spelling, rows)| spelling.write(rows)).collect();
        Ok(Sources { books, files })
    }

    fn run(&self, pair_keys: &str, room: Room) -> Events {
        Events::parse(&Job::of_files(self.files.clone(), pair_keys).write(room.toy_bytes, room.threads).0)
    }
}

fn limits(input: &mut Unstructured) -> Result<Limits> {
    Ok(Limits {
        window_days: *input.choose(&[None, Some(0), Some(1), Some(3)])?,
        minor: *input.choose(&[0, 0, 1, 4, 2000])?,
        percent: *input.choose(&[0, 0, 0, 10, 30, 100])?,
    })
}

pub fn reference(input: &mut Unstructured, room: Room) -> Result<()> {
    let (limits, policy) = (limits(input)?, *input.choose(&["flag", "keep", "merge", "latest"])?);
    let Sources { books, mut files } = Sources::any(input, 2)?;
    files.iter_mut().for_each(|(_, keys)| *keys += &format!(", duplicate_policy: {policy}"));
    let sides = books.try_into().unwrap();
    let model = models::reference::Job { sides, window_days: limits.window_days, tolerance: limits.minor, policy };
    let job = Job::of_files(files, &model.pair_keys());
    let found = models::reference::outcomes(&job.config(), &resources(room.threads, room.toy_bytes));
    assert_eq!(found, Vec::from_iter(model.reconcile_naively()));
    Ok(())
}

pub fn amount_date(input: &mut Unstructured, room: Room) -> Result<()> {
    let (limits, sources) = (limits(input)?, Sources::any(input, 2)?);
    models::amount_date::check(&sources.books, limits, &sources.run(&models::amount_date::pair_keys(limits), room));
    Ok(())
}

pub fn names(input: &mut Unstructured, room: Room) -> Result<()> {
    let (limits, threshold) = (limits(input)?, *input.choose(&[0.5, 0.2, 0.7])?);
    let codec = *input.choose(&[None, None, Some(Codec::Soundex), Some(Codec::DoubleMetaphone)])?;
    let sources = Sources::any(input, 2)?;
    let events = sources.run(&models::names::pair_keys(limits, threshold, codec), room);
    models::names::check(&sources.books, limits, threshold, codec, &events);
    Ok(())
}

pub fn subset_sum(input: &mut Unstructured, room: Room) -> Result<()> {
    use models::subset_sum::{Settings, findings, model, pair_keys};
    let settings = Settings {
        candidates_max: input.int_in_range(1..=8)?,
        size_max: input.int_in_range(1..=5)?,
        alternatives_max: input.int_in_range(1..=3)?,
        by_date: input.arbitrary()?,
        by_sign: input.arbitrary()?,
    };
    let (limits, sources) = (limits(input)?, Sources::any(input, 2)?);
    let found = findings(&sources.run(&pair_keys(limits, settings), room));
    assert_eq!(found, model(&sources.books[0], &sources.books[1], limits, settings));
    Ok(())
}

pub fn any_passes(input: &mut Unstructured, room: Room) -> Result<()> {
    let passes = (0..input.int_in_range(1..=4)?).map(|_| Ok(pass_yaml(input.choose(&PASS_KINDS)?, limits(input)?)));
    let pair_keys = format!("passes: [{}]", passes.collect::<Result<Vec<_>>>()?.join(", "));
    let count = input.int_in_range(2..=4)?;
    let sources = Sources::any(input, count)?;
    let job = Job::of_files(sources.files, &pair_keys);
    let (written, _) = job.write(room.toy_bytes, room.threads);
    check_buckets(&sources.books, &Events::parse(&written));
    assert_eq!(written, job.write(None, 1).0);
    Ok(())
}
