//! Lets workers write numbered pages in order, each from its own thread while the bytes are still in its cache.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard};

use crate::error::{Error, Result};

/// The room that an emptied buffer keeps.
const KEPT_BYTES_MAX: usize = 1 << 20;

pub struct InTurn<W> {
    /// Only taken by the thread whose turn it is.
    write: Mutex<W>,
    line: Mutex<Line>,
    has_moved: Condvar,
    parked_max: usize,
}

#[derive(Default)]
struct Line {
    /// The page whose turn it is.
    turn: u64,
    /// Pages that were finished early. Whoever finishes the page before one writes it too.
    parked: BTreeMap<u64, Vec<u8>>,
    spares: Vec<Vec<u8>>,
    failure: Option<Error>,
}

impl<W: FnMut(&[u8]) -> Result<()>> InTurn<W> {
    /// Pages are numbered from 0, and must be begun in order. Each must be finished, or [`InTurn::fail`] called.
    pub fn new(write: W, parked_max: usize) -> InTurn<W> {
        InTurn { write: Mutex::new(write), line: Mutex::default(), has_moved: Condvar::new(), parked_max }
    }

    /// Waits for the turn of `page`, and writes and empties `bytes`. More of that page may follow.
    pub fn write_part(&self, page: u64, bytes: &mut Vec<u8>) -> Result<()> {
        drop(self.wait_until(|line| line.turn == page)?);
        self.write(bytes)
    }

    /// Takes the last of `page` out of `bytes`. It waits only if too many pages are parked.
    pub fn finish(&self, page: u64, bytes: &mut Vec<u8>) -> Result<()> {
        let mut line = self.wait_until(|line| line.turn == page || line.parked.len() < self.parked_max)?;
        if line.turn != page {
            let spare = line.spares.pop().unwrap_or_default();
            line.parked.insert(page, std::mem::replace(bytes, spare));
            return Ok(());
        }
        drop(line);
        self.write(bytes)?;
        let mut written = None;
        while let Some(mut parked) = self.pass_turn(written) {
            self.write(&mut parked)?;
            written = Some(parked);
        }
        Ok(())
    }

    /// Ends all waiting and writing. Each call from now on returns the first such error.
    pub fn fail(&self, error: Error) -> Error {
        let first = self.line.lock().unwrap().failure.get_or_insert(error).clone();
        self.has_moved.notify_all();
        first
    }

    fn write(&self, bytes: &mut Vec<u8>) -> Result<()> {
        if !bytes.is_empty() {
            (self.write.lock().unwrap())(bytes)?;
            bytes.clear();
            bytes.shrink_to(KEPT_BYTES_MAX);
        }
        Ok(())
    }

    /// Moves on to the next page, and returns it if it is parked.
    fn pass_turn(&self, spare: Option<Vec<u8>>) -> Option<Vec<u8>> {
        let mut line = self.line.lock().unwrap();
        line.spares.extend(spare);
        line.turn += 1;
        self.has_moved.notify_all();
        let turn = line.turn;
        line.parked.remove(&turn)
    }

    fn wait_until(&self, is_ready: impl Fn(&Line) -> bool) -> Result<MutexGuard<'_, Line>> {
        let must_wait = |line: &mut Line| line.failure.is_none() && !is_ready(line);
        let line = self.has_moved.wait_while(self.line.lock().unwrap(), must_wait).unwrap();
        line.failure.clone().map_or(Ok(line), Err)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

    use super::*;

    /// Five threads write 3,000 pages, some in two parts, to a writer that fails beyond `limit` bytes.
    fn written(limit: usize) -> (Vec<u8>, Vec<Result<()>>) {
        let (mut out, next) = (Vec::new(), AtomicU64::new(0));
        let write = |bytes: &[u8]| {
            out.extend_from_slice(bytes);
            if out.len() > limit { Err(Error::failed("full")) } else { Ok(()) }
        };
        let in_turn = InTurn::new(write, 2);
        let work = || {
            let mut bytes = Vec::new();
            while let page @ ..3000 = next.fetch_add(1, Relaxed) {
                bytes.extend(page.to_le_bytes());
                if page % 7 == 0 {
                    in_turn.write_part(page, &mut bytes)?;
                }
                in_turn.finish(page, &mut bytes)?;
            }
            Ok(())
        };
        let outcomes = std::thread::scope(|scope| {
            let threads = [(); 5].map(|()| scope.spawn(|| work().map_err(|error| in_turn.fail(error))));
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        (out, outcomes)
    }

    #[test]
    fn pages_are_written_in_order() {
        let (out, outcomes) = written(usize::MAX);
        assert!(outcomes.iter().all(Result::is_ok));
        assert!(out == (0..3000u64).flat_map(u64::to_le_bytes).collect::<Vec<_>>());
    }

    #[test]
    fn a_failure_reaches_every_thread_and_ends_the_writing() {
        let (out, outcomes) = written(800);
        assert!(outcomes.iter().all(|outcome| outcome.as_ref().is_err_and(|error| error.message() == "full")));
        assert_eq!(out.len(), 808);
    }
}
