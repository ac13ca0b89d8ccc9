//! The passes that need no key against slow and obvious models, and what holds for any list of passes.

mod amount_date;
mod any_passes;
mod books;
mod example;
mod names;
mod subset_sum;
