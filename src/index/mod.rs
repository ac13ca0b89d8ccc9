//! Brings together the rows that share a key, in memory or by partition.
//!
//! [`join`] first tries the shortcut: the right rows go into an arena under a hash table, and a left row that is
//! alone with one right row under its key is settled on the spot. Everything else, and everything when the right
//! side is over budget, is dealt into partitions by the hash of its key ([`Groups`]), and comes back key by key.
//! Keys are always compared as bytes.

mod arena;
mod groups;
mod join;
mod table;

pub use groups::{GroupWalker, Groups, KeyedRow, RowSink};
pub use join::{Joiner, Placement, Rows, Side, join};
