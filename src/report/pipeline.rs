//! Turns sorted records into output: the caller cuts them into pages, and all workers render and write those.
//!
//! Every queue is bounded, so memory does not grow with the result, and a slow reader slows the whole line.

use crossbeam_channel::bounded;

use super::in_turn::InTurn;
use crate::error::{Error, Result};
use crate::short::Append;
use crate::spill::{Sorted, Workspace, framing, run_apart};

const PAGE_BYTES: usize = 32 << 10;
/// A worker writes what it has rendered once it is this much, even if it must wait for its turn.
const BLOCK_BYTES: usize = 512 << 10;
const LONG_TEXT_BYTES: usize = 192 << 10;

/// What a record is to the items (events, samples) that a report numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    /// It begins an item.
    First,
    /// It goes on with the item before.
    Further,
    /// It belongs with the record after it if that has its key, and then no page ends between them.
    Preface,
}

/// Records that follow each other, framed as [`framing::records`] reads them.
pub struct Page {
    pub bytes: Vec<u8>,
    /// The items that began on earlier pages.
    pub items_before: u64,
    number: u64,
}

/// Where a worker renders to.
pub struct Output<'a> {
    pub bytes: Vec<u8>,
    write: &'a dyn Fn(&mut Vec<u8>) -> Result<()>,
}

impl Output<'_> {
    /// To be called before rendering a record that is made from up to `text_bytes` of input.
    ///
    /// It passes on what has been rendered if that is enough. Escaping may make a long text many times longer, so
    /// only the worker whose turn it is gets to render one.
    #[inline]
    pub fn begin_record(&mut self, text_bytes: usize) -> Result<()> {
        let is_due = self.bytes.len() >= BLOCK_BYTES || text_bytes >= LONG_TEXT_BYTES;
        if is_due { (self.write)(&mut self.bytes) } else { Ok(()) }
    }
}

/// Hands over `sorted` page by page, on this thread.
pub fn for_each_page<'w>(
    workspace: &'w Workspace,
    sorted: Sorted<'w>,
    piece_of: impl Fn(&[u8]) -> Piece,
    mut each: impl FnMut(Page) -> Result<()>,
) -> Result<()> {
    let page_bytes = PAGE_BYTES.min(workspace.budget.block_bytes * 4);
    let (mut bytes, mut items, mut records) = (Vec::new(), 0, 0);
    let (mut items_before, mut number) = (0, 0);
    // A page is put together in memory that stays with this core, since small writes to any other are slow.
    let mut cut = |bytes: &mut Vec<u8>, items: u64, records: u64| {
        workspace.progress.advance(records, records);
        let page = Page { bytes: bytes.clone(), items_before, number };
        (items_before, number) = (items, number + 1);
        bytes.clear();
        each(page)
    };
    let mut prefaced_key = None;
    sorted.for_each(workspace, |key, body| {
        if bytes.len() >= page_bytes && prefaced_key != Some(key) {
            cut(&mut bytes, items, std::mem::take(&mut records))?;
        }
        framing::put_head(&mut bytes, key, body.len());
        bytes.append_short(body);
        let piece = piece_of(body);
        (items, records) = (items + u64::from(piece == Piece::First), records + 1);
        prefaced_key = (piece == Piece::Preface).then_some(key);
        Ok(())
    })?;
    cut(&mut bytes, items, records)
}

/// Renders the pages of `sorted` on one thread for each of `states`, and writes the bytes in order.
pub fn render_in_order<'w, S: Send>(
    workspace: &'w Workspace,
    sorted: Sorted<'w>,
    piece_of: impl Fn(&[u8]) -> Piece,
    states: &mut [S],
    render: impl Fn(&mut S, &Page, &mut Output) -> Result<()> + Sync,
    write: impl FnMut(&[u8]) -> Result<()> + Send,
) -> Result<()> {
    let threads = states.len().min((sorted.bytes() / PAGE_BYTES as u64) as usize + 1);
    let in_turn = InTurn::new(write, threads);
    let fail = |error: Error| in_turn.fail(error);
    let work = |state: &mut S, bytes: &mut Vec<u8>, page: Page| {
        let write = |bytes: &mut Vec<u8>| in_turn.write_part(page.number, bytes);
        let mut output = Output { bytes: std::mem::take(bytes), write: &write };
        render(state, &page, &mut output).map_err(fail)?;
        *bytes = output.bytes;
        in_turn.finish(page.number, bytes).map_err(fail)
    };
    let (own, others) = states[..threads].split_first_mut().expect("there is a worker");
    let (pages, queue) = bounded(3 * threads);
    std::thread::scope(|scope| {
        let help = |state: &mut S| {
            let mut bytes = Vec::new();
            queue.iter().try_for_each(|page| work(state, &mut bytes, page))
        };
        // A thread that the system refuses leaves its share to the others.
        let spawn = |state| std::thread::Builder::new().spawn_scoped(scope, move || help(state)).ok();
        let helpers: Vec<_> = others.iter_mut().filter_map(spawn).collect();
        let own_outcome = run_apart(|| {
            let mut bytes = Vec::new();
            let cut = for_each_page(workspace, sorted, piece_of, |page| {
                // This thread renders only while the others have enough to go on with.
                let oldest = if pages.is_full() { queue.try_recv().ok() } else { None };
                pages.send(page).expect("the queue outlives the cutting");
                oldest.map_or(Ok(()), |oldest| work(own, &mut bytes, oldest))
            });
            drop(pages);
            cut.map_err(fail).and_then(|()| help(own))
        });
        helpers.into_iter().map(|helper| helper.join().expect("workers do not panic")).fold(own_outcome, Result::and)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spill::{Ranges, Sorter};

    #[test]
    fn a_page_ends_between_keys_even_if_they_have_only_prefaces() {
        let workspace = Workspace::toy(4096, 1);
        let mut sorter = Sorter::new(&workspace, Ranges::new(0, 999, 1));
        (0..3000).for_each(|number| sorter.push(number / 3, &[]).unwrap());
        let mut counts = Vec::new();
        let count = |page: Page| {
            counts.push(framing::records(&page.bytes).count());
            Ok(())
        };
        for_each_page(&workspace, Sorted::from_sorters([sorter]).unwrap(), |_| Piece::Preface, count).unwrap();
        assert!(counts.iter().all(|count| count % 3 == 0 && *count < 200), "{counts:?}");
        assert_eq!(counts.iter().sum::<usize>(), 3000);
    }
}
