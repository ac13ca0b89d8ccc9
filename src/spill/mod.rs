//! The memory budget, and the things that outgrow it.

pub mod folder;
pub mod machine;
mod settings;

pub use settings::{Backend, Resources};

mod apart;
mod budget;
mod disk;
pub mod framing;
mod merge;
mod pages;
mod sort_buffer;
mod sorter;
mod spool;
mod store;
mod vec;
mod workspace;

pub use apart::{Apart, run_apart};
pub use budget::{Budget, MIB};
pub use disk::Disk;
pub use pages::{HUGE_PAGE_BYTES, Pages};
pub use sorter::{Ranges, Sorted, SortedPart, Sorter};
pub use spool::{Spool, SpoolReader};
pub use vec::SpillVec;
pub use workspace::{Usage, Workspace};
