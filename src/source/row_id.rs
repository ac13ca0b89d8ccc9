//! A row in 64 bits, and the sparse table that turns it back into a row number and a line.

use crate::simd;
use crate::value::BATCH_ROWS;

const STEP_BITS: u32 = 11;
const OFFSET_SHIFT: u32 = 24;
const IRREGULAR: u64 = 1 << (2 * STEP_BITS);
/// The most rows or lines that a record can be from its checkpoint.
pub(super) const STEP_MAX: u64 = (1 << STEP_BITS) - 1;

/// The files of one job lie end to end within this many bytes.
pub const OFFSET_MAX: u64 = 1 << (64 - OFFSET_SHIFT);

/// A record's offset among all files of the job, whether it is irregular, and its rows and lines since the last
/// checkpoint.
///
/// Ids sort in file order, source by source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct RowId(pub u64);

impl RowId {
    /// `rows` and `lines` count from the checkpoint.
    #[inline(always)]
    pub(super) fn new(offset: u64, rows: u64, lines: u64, is_irregular: bool) -> RowId {
        RowId(offset << OFFSET_SHIFT | (IRREGULAR * u64::from(is_irregular)) | rows << STEP_BITS | lines)
    }

    /// The lowest id at `offset`.
    pub(super) fn at(offset: u64) -> RowId {
        RowId::new(offset, 0, 0, false)
    }

    #[inline]
    pub(super) fn offset(self) -> u64 {
        self.0 >> OFFSET_SHIFT
    }

    /// Whether it takes csv-core to find the record's end.
    #[inline]
    pub(super) fn is_irregular(self) -> bool {
        self.0 & IRREGULAR != 0
    }
}

/// A record whose row number and line are known.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Checkpoint {
    pub offset: u64,
    pub row: u64,
    pub line: u64,
}

/// The checkpoints of one source, in order.
#[derive(Debug)]
pub(super) struct Checkpoints {
    points: Vec<Checkpoint>,
    /// For each span of offsets from the first checkpoint on, the last checkpoint at or before its start.
    spans: Vec<u32>,
    pub rows: u64,
}

const SPAN_BITS: u32 = 16;

impl Checkpoints {
    pub fn new(mut points: Vec<Checkpoint>, rows: u64) -> Checkpoints {
        points.sort_unstable_by_key(|point| point.offset);
        let (first, last) = points.first().zip(points.last()).map_or((0, 0), |(a, b)| (a.offset, b.offset));
        let before = |start: u64| points.partition_point(|point| point.offset <= start).saturating_sub(1) as u32;
        let spans = (first..=last).step_by(1 << SPAN_BITS).map(before).collect();
        Checkpoints { points, spans, rows }
    }

    /// The row number and line of `id`.
    #[inline(always)]
    pub fn locate(&self, id: RowId) -> (u64, u64) {
        self.locate_from(self.first_of_span(id), id)
    }

    /// As [`Checkpoints::locate`] for a batch. The look-ups of scattered rows miss the cache, and overlap in this way.
    #[inline(always)]
    pub fn locate_all(&self, ids: &[RowId]) -> impl Iterator<Item = (u64, u64)> {
        let mut firsts = [0; BATCH_ROWS];
        for (first, &id) in firsts[..ids.len()].iter_mut().zip(ids) {
            *first = self.first_of_span(id) as u32;
            simd::prefetch(self.points.as_ptr().wrapping_add(*first as usize + 1));
        }
        ids.iter().enumerate().map(
            #[inline(always)]
            move |(at, &id)| self.locate_from(firsts[at] as usize, id),
        )
    }

    #[inline(always)]
    fn first_of_span(&self, id: RowId) -> usize {
        let span = ((id.offset() - self.points[0].offset) >> SPAN_BITS) as usize;
        self.spans[span.min(self.spans.len() - 1)] as usize
    }

    #[inline(always)]
    fn locate_from(&self, mut at: usize, id: RowId) -> (u64, u64) {
        // A span seldom has two checkpoints, so one step without a branch mostly gets there.
        let is_passed = |at: usize| self.points.get(at + 1).is_some_and(|next| next.offset <= id.offset());
        at += usize::from(is_passed(at));
        while is_passed(at) {
            at += 1;
        }
        let point = self.points[at];
        (point.row + (id.0 >> STEP_BITS & STEP_MAX), point.line + (id.0 & STEP_MAX))
    }
}
