//! What was decided about rows, in a few bytes each, and the log that collects it.
//!
//! A verdict's key is the row that orders its event in the result. Its body is the kind, a tag, the step and what
//! the tag calls for, laid out so that byte order is the result's order: notes before their row, members in turn.

use super::kind::{Kind, Member, Reason};
use crate::error::Result;
use crate::short::{Append, Pen};
use crate::source::RowId;
use crate::spill::{Apart, Spool, Workspace};

/// Counts the passes through all counterparts.
pub type Step = u16;
/// The step of what no pass made.
pub const NO_STEP: Step = Step::MAX;

const HEAD_BYTES: usize = 4;
const NEAR: u8 = 0;
const CANDIDATES: u8 = 1;
const PASSED_OVER: u8 = 2;
const SINGLE: u8 = 3;
const SKIPPED: u8 = 4;
const PAIR: u8 = 5;
const SCORED_PAIR: u8 = 6;
const MEMBER: u8 = 7;
const CHECK: u8 = 8;

#[derive(Clone, Copy, Debug)]
pub enum Verdict<'a> {
    /// A note on a row, shown only if the row ends unmatched.
    Near(RowId),
    /// A note. The ids are [`RowId`]s in native byte order.
    Candidates(&'a [u8]),
    /// A note.
    PassedOver(Reason),
    Single,
    Skipped(Reason),
    Pair {
        right: RowId,
        score: Option<f64>,
    },
    Member {
        row: RowId,
        member: Member,
        diff_minor: i128,
        days: u32,
    },
    /// The position among the row's financial checks.
    Check(u32),
}

impl<'a> Verdict<'a> {
    #[inline(always)]
    fn tag_and_bytes(&self) -> (u8, usize) {
        match self {
            Verdict::Near(_) => (NEAR, 8),
            Verdict::Candidates(ids) => (CANDIDATES, ids.len()),
            Verdict::PassedOver(_) => (PASSED_OVER, 1),
            Verdict::Single => (SINGLE, 0),
            Verdict::Skipped(_) => (SKIPPED, 1),
            Verdict::Pair { score: None, .. } => (PAIR, 8),
            Verdict::Pair { .. } => (SCORED_PAIR, 16),
            Verdict::Member { .. } => (MEMBER, 53),
            Verdict::Check(_) => (CHECK, 4),
        }
    }

    #[inline(always)]
    fn write(&self, out: &mut Pen) {
        match *self {
            Verdict::Near(id) => out.append_array(id.0.to_be_bytes()),
            Verdict::Candidates(ids) => out.append_short(ids),
            Verdict::PassedOver(reason) | Verdict::Skipped(reason) => {
                out.append_array([u8::from(reason == Reason::Timeout)])
            }
            Verdict::Single => {}
            Verdict::Pair { right, score } => {
                out.append_array(right.0.to_be_bytes());
                if let Some(score) = score {
                    out.append_array(score.to_be_bytes());
                }
            }
            Verdict::Member { row, member, diff_minor, days } => {
                let numbers = [member.position, row.0, member.count, member.first_list_count];
                out.append_short(numbers.map(u64::to_be_bytes).as_flattened());
                out.append_array(diff_minor.to_be_bytes());
                out.append_array(days.to_be_bytes());
                out.append_array([u8::from(member.starts_alternative)]);
            }
            Verdict::Check(position) => out.append_array(position.to_be_bytes()),
        }
    }

    /// The verdict and step in a logged body, and any bytes that were appended to it.
    #[inline(always)]
    pub fn read(body: &'a [u8]) -> (Verdict<'a>, Step, &'a [u8]) {
        if let Some((right, step, rest)) = Verdict::read_plain_pair(body) {
            return (Verdict::Pair { right, score: None }, step, rest);
        }
        let mut rest = Bytes(body);
        let [_, tag, step @ ..] = rest.take::<HEAD_BYTES>();
        let reason = |[byte]: [u8; 1]| if byte == 0 { Reason::CandidateLimitExceeded } else { Reason::Timeout };
        let verdict = match tag {
            SINGLE => Verdict::Single,
            NEAR => Verdict::Near(RowId(rest.number())),
            CANDIDATES => Verdict::Candidates(std::mem::take(&mut rest.0)),
            PASSED_OVER => Verdict::PassedOver(reason(rest.take())),
            SKIPPED => Verdict::Skipped(reason(rest.take())),
            SCORED_PAIR => Verdict::Pair { right: RowId(rest.number()), score: Some(f64::from_be_bytes(rest.take())) },
            MEMBER => {
                let [position, row, count, first_list_count] = std::array::from_fn(|_| rest.number());
                let (diff_minor, days) = (i128::from_be_bytes(rest.take()), u32::from_be_bytes(rest.take()));
                let member = Member { position, count, first_list_count, starts_alternative: rest.take() != [0] };
                Verdict::Member { row: RowId(row), member, diff_minor, days }
            }
            _ => Verdict::Check(u32::from_be_bytes(rest.take())),
        };
        (verdict, Step::from_be_bytes(step), rest.0)
    }

    /// As [`Verdict::read`], but only for a pair without a score: its right row, the step and the appended bytes.
    #[inline(always)]
    pub fn read_plain_pair(body: &[u8]) -> Option<(RowId, Step, &[u8])> {
        let (&[_, PAIR, step @ ..], rest) = body.split_first_chunk::<HEAD_BYTES>()? else { return None };
        let (right, rest) = rest.split_first_chunk()?;
        Some((RowId(u64::from_be_bytes(*right)), Step::from_be_bytes(step), rest))
    }

    #[inline(always)]
    pub fn is_single(body: &[u8]) -> bool {
        body[1] == SINGLE
    }

    /// The position in [`Kind::ALL`] of a logged body's kind.
    #[inline(always)]
    pub fn kind_of(body: &[u8]) -> usize {
        usize::from(body[0])
    }

    /// The row that it shows beside or instead of its key. Such rows do not come in file order.
    #[inline(always)]
    pub fn scattered_row(&self) -> Option<RowId> {
        match *self {
            Verdict::Pair { right: row, .. } | Verdict::Member { row, .. } => Some(row),
            _ => None,
        }
    }
}

struct Bytes<'a>(&'a [u8]);

impl Bytes<'_> {
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> [u8; N] {
        let taken;
        (taken, self.0) = self.0.split_first_chunk().expect("the verdict was written whole");
        *taken
    }

    #[inline(always)]
    fn number(&mut self) -> u64 {
        u64::from_be_bytes(self.take())
    }
}

/// How much of one kind a log holds, and between which keys.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub records: u64,
    pub low: u64,
    pub high: u64,
}

impl Extent {
    pub const EMPTY: Extent = Extent { records: 0, low: u64::MAX, high: 0 };

    #[inline(always)]
    pub fn merged(self, other: Extent) -> Extent {
        Extent { records: self.records + other.records, low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

/// One worker's verdicts, in the order in which they fell.
pub struct Log<'w> {
    pub spool: Spool<'w>,
    pub extents: [Extent; Kind::COUNT],
    /// For each source, how many verdicts have a scattered row in it.
    pub scattered: Vec<Apart<u64>>,
}

impl<'w> Log<'w> {
    pub fn new(workspace: &'w Workspace, sources: usize) -> Log<'w> {
        Log { spool: workspace.spool(), extents: [Extent::EMPTY; Kind::COUNT], scattered: vec![Apart(0); sources] }
    }

    #[inline(always)]
    pub fn push(&mut self, kind: Kind, lead: RowId, step: Step, verdict: Verdict) -> Result<()> {
        let extent = &mut self.extents[kind as usize];
        *extent = extent.merged(Extent { records: 1, low: lead.0, high: lead.0 });
        let ((tag, bytes), [high, low]) = (verdict.tag_and_bytes(), step.to_be_bytes());
        self.spool.push_with(
            lead.0,
            HEAD_BYTES + bytes,
            #[inline(always)]
            |out| {
                out.append_array([kind as u8, tag, high, low]);
                verdict.write(out);
            },
        )
    }
}
