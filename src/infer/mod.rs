//! From files that no config describes to a profile of each, or to a config for both.
//!
//! A file's first rows say which readings of each column are possible. One parallel scan of the whole file then rules
//! readings out, and looks for the values of the other file's first rows. Memory follows those rows, not the files.
//! Where two readings remain and give different values, the result is a [`Question`], never a guess.

mod check;
mod draft;
mod footer;
mod link;
mod money;
mod profile;
mod proposal;
mod readings;
mod roles;
mod shape;
mod survey;
mod tally;
mod words;

pub use check::{ColumnCheck, SourceCheck, check_source};
pub use draft::{Choice, Draft, Question, Setting, SourceDraft, yaml_text};
pub use profile::{Column, Marks, Profile, ProfileOptions, inspect};
pub use proposal::{Inference, Proposal, Status, infer};
pub use survey::UnknownFile;

/// `part` of `whole`, to two decimals. It is 1 only if nothing is missing.
fn share(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { (u128::from(part) * 100 / u128::from(whole)) as f64 / 100.0 }
}
