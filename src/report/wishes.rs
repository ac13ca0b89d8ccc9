//! Which rows have to be fetched to show a batch of verdicts.

use crate::matching::Books;
use crate::matching::verdict::{Step, Verdict};
use crate::source::{RowId, Wish};
use crate::spill::framing;

/// Sets `wishes`, which go by source, to the rows that the first `count` of `verdicts` show, and says if those are
/// alike. Any notes before them were about `noted_row`.
pub fn list<'p>(
    books: &Books,
    verdicts: &'p [u8],
    count: usize,
    noted_row: u64,
    wishes: &mut [Vec<Wish<'p>>],
) -> Option<Alike> {
    let alike =
        list_pairs(books, verdicts, count, wishes).or_else(|| list_singles(books, verdicts, count, noted_row, wishes));
    if alike.is_none() {
        list_any(books, verdicts, count, wishes);
    }
    alike
}

/// The row of a verdict, and the right row of a pair. A note shows none.
#[inline(always)]
pub fn shown_rows<'p>(lead: u64, verdict: Verdict, copy: &'p [u8]) -> [Option<Wish<'p>>; 2] {
    let lead = Some(Wish { id: RowId(lead), copy: &[] });
    match verdict {
        Verdict::Pair { right, .. } => [lead, Some(Wish { id: right, copy })],
        Verdict::Member { row, .. } => [Some(Wish { id: row, copy }), None],
        Verdict::Near(_) | Verdict::Candidates(_) | Verdict::PassedOver(_) => [None, None],
        Verdict::Single | Verdict::Skipped(_) | Verdict::Check(_) => [lead, None],
    }
}

#[inline(never)]
fn list_any<'p>(books: &Books, verdicts: &'p [u8], count: usize, wishes: &mut [Vec<Wish<'p>>]) {
    wishes.iter_mut().for_each(Vec::clear);
    for (lead, body) in framing::records(verdicts).take(count) {
        let (verdict, _, copy) = Verdict::read(body);
        for wish in shown_rows(lead, verdict, copy) {
            let Some(wish) = wish else { break };
            wishes[books.position_of(wish.id)].push(wish);
        }
    }
}

/// Verdicts that differ only in their rows, as most batches have them.
pub enum Alike {
    /// They have no score. One step made them, and so they have one counterpart, which is at this position.
    Pairs(Step, usize),
    /// They are of one source, and have no notes.
    Singles(usize),
}

/// Gives up unless the verdicts are [`Alike::Singles`].
#[inline(never)]
fn list_singles(
    books: &Books,
    verdicts: &[u8],
    count: usize,
    noted_row: u64,
    wishes: &mut [Vec<Wish>],
) -> Option<Alike> {
    let first = framing::take_record(verdicts).filter(|(lead, ..)| *lead != noted_row)?.0;
    let source = books.position_of(RowId(first));
    wishes.iter_mut().for_each(Vec::clear);
    for (lead, body) in framing::records(verdicts).take(count) {
        wishes[source].push(Verdict::is_single(body).then_some(Wish { id: RowId(lead), copy: &[] })?);
    }
    (books.position_of(wishes[source].last()?.id) == source).then_some(Alike::Singles(source))
}

/// Gives up unless the verdicts are [`Alike::Pairs`].
#[inline(never)]
fn list_pairs<'p>(books: &Books, verdicts: &'p [u8], count: usize, wishes: &mut [Vec<Wish<'p>>]) -> Option<Alike> {
    let (first, first_step, _) = Verdict::read_plain_pair(framing::take_record(verdicts)?.1)?;
    let source = books.position_of(first);
    wishes.iter_mut().for_each(Vec::clear);
    let [lefts, rights] = wishes.get_disjoint_mut([0, source]).ok()?;
    for (lead, body) in framing::records(verdicts).take(count) {
        let (right, _, copy) = Verdict::read_plain_pair(body).filter(|(_, step, _)| *step == first_step)?;
        lefts.push(Wish { id: RowId(lead), copy: &[] });
        rights.push(Wish { id: right, copy });
    }
    Some(Alike::Pairs(first_step, source))
}
