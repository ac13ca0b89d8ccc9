//! Passes a stream through several threads, a block each, and keeps its order.

use std::sync::{Condvar, Mutex};
use std::thread;

use crate::Result;
use crate::spill::run_apart;

/// Each of `blocks` gets a thread, which repeats three steps until `take` returns false or a step fails.
///
/// `take` fills the block and `give` empties it, each on one thread at a time and in the same order. `work` runs
/// between them, on all threads at once. The error that is returned is the earliest in the stream.
pub(super) fn relay<B: Send>(
    blocks: &mut [B],
    take: impl FnMut(&mut B) -> Result<bool> + Send,
    work: impl Fn(&mut B) + Sync,
    give: impl FnMut(&mut B) -> Result<()> + Send,
) -> Result<()> {
    // The next block's number, or `None` after the last.
    let taker = Mutex::new((take, Some(0u64)));
    // The number of the block whose turn it is, or the failure.
    let (giver, turned) = (Mutex::new((give, Ok(0u64))), Condvar::new());
    let run = |block: &mut B| {
        loop {
            let (number, taken) = {
                let (take, next) = &mut *taker.lock().unwrap();
                let Some(number) = next.take() else { return };
                let taken = take(block);
                match taken {
                    Ok(false) => return,
                    Ok(true) => *next = Some(number + 1),
                    Err(_) => {}
                }
                (number, taken)
            };
            if taken.is_ok() {
                work(block);
            }
            let mut guard = giver.lock().unwrap();
            guard = turned.wait_while(guard, |(_, turn)| turn.as_ref().is_ok_and(|turn| *turn != number)).unwrap();
            let (give, turn) = &mut *guard;
            if turn.is_ok() {
                *turn = taken.and_then(|_| give(block)).map(|()| number + 1);
            }
            turned.notify_all();
            if turn.is_err() {
                return;
            }
        }
    };
    let (own, others) = blocks.split_first_mut().expect("there is a block");
    thread::scope(|scope| {
        // A thread that the system refuses leaves its share to the others.
        others.iter_mut().for_each(|block| drop(thread::Builder::new().spawn_scoped(scope, || run(block))));
        run_apart(|| run(own));
    });
    giver.into_inner().unwrap().1.map(drop)
}
