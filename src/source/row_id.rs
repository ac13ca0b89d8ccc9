//! A row in 64 bits, and the sparse table that turns it back into a row number and a line.

const STEP_BITS: u32 = 12;
const STEP_MAX: u64 = (1 << STEP_BITS) - 1;

/// The files of one job lie end to end within this many bytes.
pub const OFFSET_MAX: u64 = 1 << (64 - 2 * STEP_BITS);

/// A record's offset among all files of the job, then its rows and lines since the last checkpoint.
///
/// Ids sort in file order, source by source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct RowId(pub u64);

impl RowId {
    /// The lowest id at `offset`.
    pub(super) fn at(offset: u64) -> RowId {
        RowId(offset << (2 * STEP_BITS))
    }

    #[inline]
    pub(super) fn offset(self) -> u64 {
        self.0 >> (2 * STEP_BITS)
    }
}

/// A record whose row number and line are known.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Checkpoint {
    pub offset: u64,
    pub row: u64,
    pub line: u64,
}

impl Checkpoint {
    /// The id of the record at `place`, unless that is too far on.
    #[inline]
    pub fn id_of(&self, place: Checkpoint) -> Option<RowId> {
        let (rows, lines) = (place.row - self.row, place.line - self.line);
        (rows | lines <= STEP_MAX).then_some(RowId(RowId::at(place.offset).0 | rows << STEP_BITS | lines))
    }
}

/// The checkpoints of one source, in order.
#[derive(Debug, Default)]
pub(super) struct Checkpoints {
    pub points: Vec<Checkpoint>,
    pub rows: u64,
}

impl Checkpoints {
    /// The row number and line of `id`. `hint` remembers where the last lookup ended.
    #[inline]
    pub fn locate(&self, id: RowId, hint: &mut usize) -> (u64, u64) {
        let is_before = |at: usize| self.points.get(at).is_some_and(|point| point.offset <= id.offset());
        if !is_before(*hint) || is_before(*hint + 1) {
            *hint = self.points.partition_point(|point| point.offset <= id.offset()) - 1;
        }
        let point = self.points[*hint];
        (point.row + (id.0 >> STEP_BITS & STEP_MAX), point.line + (id.0 & STEP_MAX))
    }
}
