//! The passes that need no key against slow and obvious models, and what holds for any list of passes.

mod amount_date;
mod any_passes;
mod example;
#[path = "../models/mod.rs"]
mod models;
mod names;
mod random;
mod subset_sum;
