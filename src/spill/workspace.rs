//! What one run works with: its budget, its temporary space and its threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::apart::run_apart;
use super::budget::Budget;
use super::disk::Disk;
use super::machine::Machine;
use super::settings::Resources;
use super::spool::Spool;
use super::store::Store;
use crate::error::{Error, Result};
use crate::progress::Progress;

/// The memory, temporary files and threads of one run. Its files vanish when it is dropped.
pub struct Workspace {
    pub(crate) budget: Budget,
    pub(crate) resources: Resources,
    pub(crate) store: Store,
    pub(crate) progress: Arc<Progress>,
    pub(super) counters: Counters,
}

#[derive(Default)]
pub(super) struct Counters {
    pub repartitions: AtomicU64,
    pub merges: AtomicU64,
}

/// What a run has needed so far.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// The most that temporary files have held.
    pub temp_disk_bytes: u64,
    /// Partitions that were too large, and were split again.
    pub repartitions: u64,
    /// Partitions that splitting could not shrink, and that were sorted in runs.
    pub merges: u64,
}

impl Workspace {
    /// Fits `resources` to this machine or container. It fails if the budget is too small to run in.
    pub fn new(resources: &Resources) -> Result<Workspace> {
        let machine = Machine::detect();
        let budget = Budget::new(resources, &machine)?;
        let store = Store::new(&budget, Disk::new(resources, &machine, &budget));
        let (progress, counters) = Default::default();
        Ok(Workspace { budget, resources: resources.clone(), store, progress, counters })
    }

    #[cfg(test)]
    pub(crate) fn toy(bytes: usize, threads: usize) -> Workspace {
        let (toy_bytes, threads, max_memory_mb) = (Some(bytes), Some(threads), Some(1024));
        Workspace::new(&Resources { toy_bytes, threads, max_memory_mb, ..Resources::default() }).unwrap()
    }

    /// A handle through which another thread can follow the run.
    pub fn progress(&self) -> Arc<Progress> {
        Arc::clone(&self.progress)
    }

    /// What the run has needed so far.
    pub fn usage(&self) -> Usage {
        Usage {
            temp_disk_bytes: self.store.disk.used_bytes(),
            repartitions: self.counters.repartitions.load(Relaxed),
            merges: self.counters.merges.load(Relaxed),
        }
    }

    /// What the user should know about where temporary files went.
    pub fn warning(&self) -> Option<String> {
        let folder = self.store.disk.folder_in_memory()?.display();
        Some(format!("temporary files in {folder} take memory beyond the budget; set --spill-dir to a disk"))
    }

    pub(crate) fn spool(&self) -> Spool<'_> {
        Spool::new(&self.store)
    }

    /// One state for each worker.
    pub(crate) fn per_worker<S>(&self, make: impl FnMut() -> S) -> Vec<S> {
        std::iter::repeat_with(make).take(self.budget.workers).collect()
    }

    /// Runs the tasks numbered from 0, which workers take in order, one thread for each of `states`.
    ///
    /// After a failure no new task starts, and of those that failed the lowest one's error is returned.
    pub(crate) fn spread<S: Send>(
        &self,
        states: &mut [S],
        tasks: usize,
        task: impl Fn(&mut S, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let work = |state: &mut S| -> Option<(usize, Error)> {
            loop {
                let number = Some(next.fetch_add(1, Relaxed)).filter(|&number| number < tasks)?;
                if let Err(error) = task(state, number) {
                    next.fetch_max(tasks, Relaxed);
                    return Some((number, error));
                }
            }
        };
        let (own, others) = states.split_first_mut().expect("there is a worker");
        let failure = std::thread::scope(|scope| {
            // A thread that the system refuses leaves its share to the others.
            let spawn = |state| std::thread::Builder::new().spawn_scoped(scope, || work(state)).ok();
            let threads: Vec<_> = others.iter_mut().take(tasks.saturating_sub(1)).filter_map(spawn).collect();
            let own_failure = run_apart(|| work(own));
            let failures = threads.into_iter().filter_map(|thread| thread.join().expect("workers do not panic"));
            failures.chain(own_failure).min_by_key(|(number, _)| *number)
        });
        failure.map_or(Ok(()), |(_, error)| Err(error))
    }
}
