//! An event as a line with a left half and a right half, which is how every format but JSON shows it.

use super::{Event, Events, Row, RowName};
use crate::error::Result;
use crate::matching::kind::Kind;
use crate::short::{Append, push_integer};

impl<'a> Event<'a> {
    /// Whether this is a whole event, or the first member of one.
    #[inline]
    pub fn is_first(&self) -> bool {
        self.member.is_none_or(|member| member.position == 0)
    }

    /// Whether this is a whole event, or the last member of one.
    #[inline]
    pub fn is_last(&self) -> bool {
        self.member.is_none_or(|member| member.position + 1 == member.count)
    }

    /// The rows in the left and the right half of its line. A financial check stands on the left, whatever its side.
    #[inline]
    pub(super) fn halves(&self) -> [Option<&'a Row<'a>>; 2] {
        if self.row.name.source_position == 0 || self.check.is_some() {
            [Some(self.row), self.right]
        } else {
            [None, Some(self.row)]
        }
    }

    /// The amount gap. Of a group's lines only the first has it, so that the column can be summed.
    #[inline]
    pub(super) fn shown_diff_minor(&self) -> Option<i128> {
        (self.kind.is_amount_diff() && self.is_first()).then_some(self.diff_minor)
    }

    #[inline]
    pub(super) fn shown_days_diff(&self) -> Option<u32> {
        (self.kind.is_timing_diff() && self.is_first()).then_some(self.days_diff)
    }

    /// Appends what the lines of one event share, such as `duplicate-3`, or `subset_sum_ambiguous-1.2`.
    pub(super) fn push_group_id(&self, out: &mut Vec<u8>, alternative: Alternative) {
        out.append_short(self.kind.name().as_bytes());
        out.push(b'-');
        push_integer(out, self.ordinal + 1);
        if alternative.0 > 0 {
            out.push(b'.');
            push_integer(out, alternative.0);
        }
    }
}

impl Kind {
    /// Whether it reports a check within one row.
    pub fn is_financial(self) -> bool {
        self >= Kind::FinancialEffectMatch
    }
}

/// Which alternative of an ambiguous subset a row belongs to, from 1. It is 0 for all other rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Alternative(pub u64);

impl Alternative {
    /// Moves on to the next line.
    pub fn follow(&mut self, event: &Event<'_>) -> Alternative {
        self.0 = match event.member {
            Some(member) if event.kind == Kind::SubsetSumAmbiguous && member.position >= member.first_list_count => {
                self.0 + u64::from(member.starts_alternative || self.0 == 0)
            }
            _ => 0,
        };
        *self
    }
}

impl Events<'_, '_> {
    /// The kinds of which the result lists an event, in order.
    pub fn kinds(&self) -> Vec<Kind> {
        Kind::ALL.into_iter().filter(|&kind| self.listed(kind) > 0).collect()
    }

    /// Encodes every line of the result, and hands over whole lines in order.
    pub(super) fn render_lines(
        &mut self,
        encode: impl Fn(&Event<'_>, Alternative, &mut Vec<u8>) + Sync,
        mut take: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<()> {
        const BLOCK_BYTES: usize = 64 << 10;
        for kind in self.kinds() {
            if kind != Kind::SubsetSumAmbiguous {
                self.render(kind, |event, out| encode(event, Alternative(0), out), &mut take)?;
                continue;
            }
            // Alternatives are numbered by counting, which takes one thread.
            let (mut alternative, mut block) = (Alternative::default(), Vec::new());
            self.for_each(kind, |event| {
                encode(event, alternative.follow(event), &mut block);
                if block.len() < BLOCK_BYTES { Ok(()) } else { take(&std::mem::take(&mut block)) }
            })?;
            take(&block)?;
        }
        Ok(())
    }
}

/// Appends ids with semicolons between them. `push_source` writes the name of a source.
#[inline]
pub(super) fn push_ids(out: &mut Vec<u8>, names: &[RowName<'_>], push_source: impl Fn(&mut Vec<u8>, &str)) {
    for (at, name) in names.iter().enumerate() {
        if at > 0 {
            out.push(b';');
        }
        push_id(out, *name, &push_source);
    }
}

#[inline(always)]
pub(super) fn push_id<A: Append>(out: &mut A, name: RowName<'_>, push_source: impl Fn(&mut A, &str)) {
    push_source(out, name.source);
    out.append_array(*b"-");
    push_integer(out, name.number);
}
