//! How far a run has come, for another thread to show.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Shared between a run, which advances it, and whoever watches.
#[derive(Debug, Default)]
pub struct Progress {
    stages: Mutex<Vec<Stage>>,
    rows: AtomicU64,
    done: AtomicU64,
}

/// One step of a run.
#[derive(Clone, Debug)]
pub struct Stage {
    /// Such as `right_index`, `left_match` or `finalization`.
    pub name: &'static str,
    /// The source being read, if one is.
    pub source: Option<String>,
    /// When it began.
    pub started: std::time::Instant,
    /// Rows handled so far.
    pub rows: u64,
    /// The work done, in the unit of `total`.
    pub done: u64,
    /// All the work of the stage: bytes of a file, or rows. Zero when unknown.
    pub total: u64,
}

impl Progress {
    /// Every stage so far, in order. All but the last have ended.
    pub fn stages(&self) -> Vec<Stage> {
        let mut stages = self.stages.lock().unwrap();
        self.update(&mut stages);
        stages.clone()
    }

    pub(crate) fn begin(&self, name: &'static str, source: Option<&str>, total: u64) {
        let mut stages = self.stages.lock().unwrap();
        self.update(&mut stages);
        self.rows.store(0, Relaxed);
        self.done.store(0, Relaxed);
        let (source, started) = (source.map(str::to_owned), std::time::Instant::now());
        stages.push(Stage { name, source, started, rows: 0, done: 0, total });
    }

    pub(crate) fn advance(&self, rows: u64, done: u64) {
        self.rows.fetch_add(rows, Relaxed);
        self.done.fetch_add(done, Relaxed);
    }

    fn update(&self, stages: &mut [Stage]) {
        if let Some(current) = stages.last_mut() {
            (current.rows, current.done) = (self.rows.load(Relaxed), self.done.load(Relaxed));
        }
    }
}
