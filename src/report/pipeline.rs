//! Turns sorted records into output: one thread cuts them into pages, workers render, the caller writes in order.
//!
//! Every queue is bounded, so memory does not grow with the result, and a slow reader slows the whole line.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crossbeam_channel::{Receiver, Sender, bounded};

use crate::error::{Error, ErrorKind, Result};
use crate::short::Append;
use crate::spill::{Sorted, Workspace, framing};

const PAGE_BYTES: usize = 32 << 10;
/// A worker hands over what it has rendered once it is this much, even within a page.
const BLOCK_BYTES: usize = 256 << 10;

/// What a record is to the items (events, samples) that a report numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    /// It begins an item.
    First,
    /// It goes on with the item before.
    Further,
    /// It belongs with the record after it, so no page ends here.
    Preface,
}

/// Records that follow each other, framed as [`framing::records`] reads them.
#[derive(Default)]
pub struct Page {
    pub bytes: Vec<u8>,
    /// The items that began on earlier pages.
    pub items_before: u64,
}

/// Where a worker renders to.
pub struct Output<'a> {
    pub bytes: Vec<u8>,
    hand_over: &'a mut dyn FnMut(Vec<u8>) -> Result<Vec<u8>>,
}

impl Output<'_> {
    /// To be called between records: it passes the bytes on if there are enough.
    #[inline]
    pub fn end_record(&mut self) -> Result<()> {
        if self.bytes.len() >= BLOCK_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        if !self.bytes.is_empty() {
            self.bytes = (self.hand_over)(std::mem::take(&mut self.bytes))?;
            self.bytes.clear();
        }
        Ok(())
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
    let new_page = |items_before| Page { bytes: Vec::with_capacity(page_bytes + 512), items_before };
    let (mut page, mut items, mut records) = (new_page(0), 0, 0);
    sorted.for_each(workspace, |key, body| {
        framing::put_head(&mut page.bytes, key, body.len());
        page.bytes.append_short(body);
        let piece = piece_of(body);
        (items, records) = (items + u64::from(piece == Piece::First), records + 1);
        if page.bytes.len() >= page_bytes && piece != Piece::Preface {
            workspace.progress.advance(records, records);
            records = 0;
            each(std::mem::replace(&mut page, new_page(items)))?;
        }
        Ok(())
    })?;
    workspace.progress.advance(records, records);
    each(page)
}

/// Renders the pages of `sorted` on one thread for each of `states`, and writes the blocks in order.
pub fn render_in_order<'w, S: Send>(
    workspace: &'w Workspace,
    sorted: Sorted<'w>,
    piece_of: impl Fn(&[u8]) -> Piece + Send,
    states: &mut [S],
    render: impl Fn(&mut S, &Page, &mut Output) -> Result<()> + Sync,
    mut write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    if states.len() == 1 || sorted.bytes() <= PAGE_BYTES as u64 {
        let mut hand_over = |bytes: Vec<u8>| write(&bytes).map(|()| bytes);
        let mut output = Output { bytes: Vec::new(), hand_over: &mut hand_over };
        for_each_page(workspace, sorted, piece_of, |page| render(&mut states[0], &page, &mut output))?;
        return output.flush();
    }

    type Blocks = Result<Vec<u8>>;
    let (work, work_queue) = bounded::<(Page, Sender<Blocks>)>(2 * states.len());
    let (order, order_queue) = bounded::<Receiver<Blocks>>(3 * states.len());
    let (spent, spares) = bounded::<Vec<u8>>(2 * states.len());
    let is_abandoned = &AtomicBool::new(false);
    // The writer has stopped, and has an error of its own to report.
    fn abandoned<T>(_: T) -> Error {
        Error::new(ErrorKind::ClosedPipe, "the output was abandoned")
    }
    std::thread::scope(|scope| {
        let cannot_spawn = |cause| Error::io("start a thread", cause);
        for state in states {
            let (work_queue, spares, render) = (work_queue.clone(), &spares, &render);
            let worker = move || {
                let mut bytes = Vec::new();
                for (page, blocks) in work_queue {
                    let mut hand_over = |bytes| {
                        blocks.send(Ok(bytes)).map_err(abandoned)?;
                        Ok(spares.try_recv().unwrap_or_else(|_| Vec::with_capacity(BLOCK_BYTES + BLOCK_BYTES / 8)))
                    };
                    let mut output = Output { bytes, hand_over: &mut hand_over };
                    let outcome = render(state, &page, &mut output).and_then(|()| output.flush());
                    bytes = output.bytes;
                    if let Err(error) = outcome {
                        blocks.send(Err(error)).ok();
                    }
                }
            };
            std::thread::Builder::new().spawn_scoped(scope, worker).map_err(cannot_spawn)?;
        }
        drop(work_queue);
        let cut = move || {
            for_each_page(workspace, sorted, piece_of, |page| {
                if is_abandoned.load(Relaxed) {
                    return Err(abandoned(()));
                }
                let (sender, receiver) = bounded(2);
                order.send(receiver).map_err(abandoned)?;
                work.send((page, sender)).map_err(abandoned)
            })
        };
        let cutter = std::thread::Builder::new().spawn_scoped(scope, cut).map_err(cannot_spawn)?;
        let written = order_queue.iter().flatten().try_for_each(|block| {
            let block = block?;
            write(&block)?;
            spent.try_send(block).ok();
            Ok(())
        });
        // After a failure the queued pages still hold their receivers, and workers would wait on those for ever.
        is_abandoned.store(true, Relaxed);
        order_queue.iter().for_each(drop);
        written.and(cutter.join().expect("cutting pages does not panic"))
    })
}
