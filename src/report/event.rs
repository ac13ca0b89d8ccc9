//! An event of a result, with the text of its rows. It borrows from the input, so nothing is collected.

use crate::matching::kind::{Kind, Member, Reason};
use crate::matching::plan::GroupBy;
use crate::rules::financial::Check;
use crate::rules::transaction::Transaction;
use crate::value::Cell;

/// Names a row: its `id` is `source`, a hyphen and `number`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowName<'a> {
    /// The source's name in the config.
    pub source: &'a str,
    /// 0 for the left source, then each counterpart in order.
    pub source_position: usize,
    /// The data row, from 1, running on through the source's files.
    pub number: u64,
}

/// One row, read again for the report.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// Its source and number.
    pub name: RowName<'a>,
    /// The path of its file.
    pub file: &'a str,
    /// The physical line on which it starts, from 1.
    pub line: u64,
    /// What it means.
    pub transaction: &'a Transaction<'a>,
    /// Its cells.
    pub raw: &'a Raw<'a>,
}

/// The cells of a row.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a> {
    /// The columns of its source.
    pub columns: &'a [String],
    /// Each column's cell after `standardize` and `cleanse`. Empty with `skip_raw`, or if the format shows none.
    pub cells: &'a [Cell<'a>],
    /// Positions in `columns`, in the byte order of their names, each name once.
    pub order: &'a [usize],
    /// Positions in `columns` of the cells that standardizing changed.
    pub standardized: &'a [usize],
}

/// An event about one row or a pair of rows, or one member of an event about several.
///
/// An event about several rows comes as one value for each, in a row, so that a group of millions is never held.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Event<'a> {
    /// What it says.
    pub kind: Kind,
    /// Among the events of its kind, from 0. The members of one event share it.
    pub ordinal: u64,
    /// The row; of a pair, the left one.
    pub row: &'a Row<'a>,
    /// The right row of a pair.
    pub right: Option<&'a Row<'a>>,
    /// Set if the event is about several rows.
    pub member: Option<Member>,
    /// The `type` of the pass that made it.
    pub pass: Option<&'static str>,
    /// What the rows of a duplicate or ambiguous group share.
    pub group_by: GroupBy,
    /// How alike the names of a pair are, if a name pass made it.
    pub score: Option<f64>,
    /// The codec, if that pass counts words that sound alike as shared.
    pub phonetic: Option<&'static str>,
    /// The left amount less the right, for pairs and groups.
    pub diff_minor: i128,
    /// The most days between a left and a right row, for pairs and groups.
    pub days_diff: u32,
    /// An unmatched row opposite this unmatched one that has its reference.
    pub near: Option<RowName<'a>>,
    /// Rows that this unmatched one could equally have been paired with.
    pub candidates: &'a [RowName<'a>],
    /// Why a pass passed over the row.
    pub reason: Option<Reason>,
    /// The financial check, for those kinds.
    pub check: Option<&'a Check<'a>>,
}

impl<'a> Event<'a> {
    /// The key that the rows of a duplicate or ambiguous group share.
    pub fn group_key(&self) -> &'a str {
        self.group_by.key_of(self.row.transaction)
    }
}
