//! The standardizers: each gives one spelling to values that mean the same.
//!
//! A value that a standardizer cannot read is *kept*, byte for byte, and no value ever becomes blank.
//! Inside this folder a standardizer writes its result to an empty string, and returns `None` to keep the value.
//! Word lists and phone metadata are loaded on first use. Buffers grow with the longest value, not with the rows.
//!
//! To add one: write its file, give it a `Step`, and list it in `catalog.rs`.

mod address;
mod address_line;
mod address_words;
mod case;
mod catalog;
mod date;
mod email;
mod name;
mod nickname;
mod phone;
mod phone_plan;
mod strip;
#[cfg(test)]
mod tests;
mod text;

use bumpalo::Bump;

pub(crate) use case::is_word_char;
pub use catalog::{OptionInfo, STANDARDIZERS, StandardizerInfo};

use super::fold::fold;
use crate::Result;

/// The parts that `address` adds to its column, in the order of [`Standardizer::apply_with_parts`].
pub const ADDRESS_PARTS: [&str; 11] =
    ["number", "predirection", "street", "suffix", "postdirection", "unit", "po_box", "city", "state", "zip", "zip4"];

/// What a standardizer did with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The value was rewritten.
    Changed,
    /// The value was in standard form already.
    Unchanged,
    /// The value could not be standardized, and passes on as it came.
    Kept,
}

impl Status {
    /// The word for this status in reports.
    pub fn name(self) -> &'static str {
        match self {
            Status::Changed => "changed",
            Status::Unchanged => "unchanged",
            Status::Kept => "kept",
        }
    }
}

/// One standardizer with its options. It holds buffers, so each worker needs its own clone.
#[derive(Clone, Debug)]
pub struct Standardizer {
    name: &'static str,
    step: Step,
    result: String,
}

#[derive(Clone, Debug)]
enum Step {
    Uppercase,
    Lowercase,
    Titlecase,
    Sentencecase,
    Strip(strip::Strip),
    UnicodeFold,
    Name(name::Name),
    Nickname(nickname::Nickname),
    Email(email::Email),
    Phone(phone::Phone),
    Date(date::Date),
    AddressLine(address_line::AddressLine),
    Address(Box<address::Address>),
}

impl Standardizer {
    /// Sets up one of [`STANDARDIZERS`], with option values as a config writes them.
    pub fn new(name: &str, options: &[(String, String)]) -> Result<Standardizer> {
        let (name, step) = catalog::build(name, options)?;
        Ok(Standardizer { name, step, result: String::new() })
    }

    /// The name in a config.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether this standardizer splits values into [`ADDRESS_PARTS`].
    pub fn has_parts(&self) -> bool {
        matches!(self.step, Step::Address(_))
    }

    /// The standard form of `text`. Only a changed value takes room in `scratch`.
    pub fn apply<'a>(&mut self, text: &'a str, scratch: &'a Bump) -> (&'a str, Status) {
        self.result.clear();
        if self.step.standardize(text, &mut self.result).is_none() || self.result.chars().all(char::is_whitespace) {
            (text, Status::Kept)
        } else if self.result == text {
            (text, Status::Unchanged)
        } else {
            (scratch.alloc_str(&self.result), Status::Changed)
        }
    }

    /// [`apply`](Self::apply), and the value's [`ADDRESS_PARTS`], empty where absent.
    ///
    /// A kept value fills every part, so that two failures cannot match as empty.
    pub fn apply_with_parts<'a>(&mut self, text: &'a str, scratch: &'a Bump) -> (&'a str, Status, [&'a str; 11]) {
        let (value, status) = self.apply(text, scratch);
        let parts = match &self.step {
            _ if status == Status::Kept => [value; 11],
            Step::Address(address) => address.parts_of(value),
            _ => [""; 11],
        };
        (value, status, parts)
    }
}

impl Step {
    fn standardize(&mut self, text: &str, out: &mut String) -> Option<()> {
        match self {
            Step::Uppercase => case::uppercase(text, out),
            Step::Lowercase => case::lowercase(text, out),
            Step::Titlecase => case::titlecase(text, out),
            Step::Sentencecase => case::sentencecase(text, out),
            Step::Strip(strip) => strip.standardize(text, out),
            Step::UnicodeFold => fold(text, out)?,
            Step::Name(name) => name.standardize(text, out)?,
            Step::Nickname(nickname) => nickname.standardize(text, out)?,
            Step::Email(email) => email.standardize(text, out)?,
            Step::Phone(phone) => phone.standardize(text, out)?,
            Step::Date(date) => date.standardize(text, out)?,
            Step::AddressLine(line) => line.standardize(text, out)?,
            Step::Address(address) => address.standardize(text, out)?,
        }
        Some(())
    }
}
