//! The result of a table job, and the way in which writers get its samples.

use std::io::Write;

use super::heading::TableHeading;
use super::job::Tables;
use super::order::{self, Unsorted};
use super::sample::{Sample, SampleKind, SampleNames};
use crate::error::{Error, Result};
use crate::spill::Sorted;

/// What a table job found. Each list of samples can be read once, and the lists in any order.
pub struct TableReport<'t> {
    pub heading: TableHeading,
    /// If the target was not indexed in memory: into how many partitions it went, and why.
    pub partitioned: Option<String>,
    /// False under `include_row_samples: false`, where every list is empty whatever the counts are.
    pub has_samples: bool,
    pub(super) tables: &'t Tables<'t>,
    /// By [`SampleKind`], every worker's samples.
    pub(super) lists: [Vec<Unsorted<'t>>; 4],
}

impl<'t> TableReport<'t> {
    pub fn names(&self) -> &'t SampleNames {
        &self.tables.layout.names
    }

    /// How many samples of this kind are yet to be read.
    pub fn listed(&self, kind: SampleKind) -> u64 {
        self.lists[kind as usize].iter().map(Unsorted::records).sum()
    }

    /// Hands over the samples of one kind by key, on this thread.
    pub fn for_each(&mut self, kind: SampleKind, mut each: impl FnMut(&Sample) -> Result<()>) -> Result<()> {
        let tables = self.tables;
        self.sorted(kind)?.for_each(tables.workspace, |_, record| each(&decode(tables, kind, record)))
    }

    /// Encodes the samples of one kind in parallel, and hands the blocks to `send` in order.
    /// A block ends between two samples.
    pub fn render(
        &mut self,
        kind: SampleKind,
        encode: impl Fn(&Sample, &mut Vec<u8>) + Sync,
        send: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<()> {
        let tables = self.tables;
        let encode = |record: &[u8], out: &mut Vec<u8>| encode(&decode(tables, kind, record), out);
        order::render(tables.workspace, self.sorted(kind)?, encode, send)
    }

    fn sorted(&mut self, kind: SampleKind) -> Result<Sorted<'t>> {
        if self.listed(kind) > 0 {
            self.tables.workspace.progress.begin("finalization", Some(kind.list_name()), self.listed(kind));
        }
        order::sort(self.tables.workspace, std::mem::take(&mut self.lists[kind as usize]))
    }
}

#[inline(always)]
fn decode<'a>(tables: &Tables, kind: SampleKind, record: &'a [u8]) -> Sample<'a> {
    Sample::decode(kind, record, tables.layout.keys.len(), &tables.sources)
}

pub(super) fn send(out: &mut dyn Write, bytes: &[u8]) -> Result<()> {
    out.write_all(bytes).map_err(|cause| Error::io("write the report", cause))
}
