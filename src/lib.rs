//! A streaming, low-memory reconciler for bank, payment and ERP files.
//!
//! Load a [`Config`], give the job a [`Workspace`], open its [`Books`] and reconcile them. The [`Reconciliation`]
//! holds the [`Summary`], and can be written in a [`Format`] or walked one [`Event`] at a time.
//!
//! ```
//! use std::path::Path;
//! use tieout::{Books, Config, Kind, ResultMode, Workspace};
//!
//! let config = Config::load(Path::new("examples/month-end/tieout.yaml"))?;
//! let workspace = Workspace::new(&config.resources())?;
//! let books = Books::open(&config.pair(Some("month_end"))?, &workspace)?;
//! let (heading, mut events) = books.reconcile(ResultMode::ExceptionsOnly)?.into_events(false)?;
//!
//! let mut lines_not_in_ledger = Vec::new();
//! events.for_each(Kind::UnmatchedLeft, |event| {
//!     lines_not_in_ledger.push(event.row.line);
//!     Ok(())
//! })?;
//! assert!(!lines_not_in_ledger.is_empty());
//! assert_eq!(lines_not_in_ledger.len() as u64, heading.summary.unmatched_left);
//! # Ok::<(), tieout::Error>(())
//! ```
//!
//! A table job goes the same way: [`Document::to_table`], [`Tables::open`], [`Tables::compare`].
//!
//! The library never prints or exits. Its API is what this page lists: the hidden modules are public only for the
//! binary, the tests and the benchmarks, and may change in any release.

#[doc(hidden)]
pub mod audit;
#[doc(hidden)]
pub mod config;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod explain;
#[doc(hidden)]
pub mod index;
#[doc(hidden)]
pub mod infer;
#[doc(hidden)]
pub mod matching;
#[doc(hidden)]
pub mod progress;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod rules;
mod short;
mod simd;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod spill;
#[doc(hidden)]
pub mod table;
#[doc(hidden)]
pub mod value;

#[doc(inline)]
pub use crate::{
    config::{Config, Document},
    error::{Error, ErrorKind, Result},
    matching::Books,
    matching::kind::{Kind, Member, Reason},
    matching::plan::{PairPlan, ResultMode},
    matching::summary::{Money, Proof, Summary, Total},
    progress::Progress,
    report::{Event, Events, Format, Heading, Raw, Reconciliation, Row, RowName},
    rules::transaction::Transaction,
    spill::{Backend, Resources, Usage, Workspace},
    table::plan::TablePlan,
    table::{Sample, SampleKind, TableHeading, TableReport, Tables},
    value::Date,
};
