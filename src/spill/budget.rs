//! One memory budget, divided up front among everything that can grow.
//!
//! The shares are fixed rather than leased, so no thread ever waits for memory. They overlap only where the
//! holders never run together: the index and the sort buffers, or a worker's input window and its group of rows.

use super::machine::Machine;
use super::settings::Resources;
use crate::error::{Error, ErrorKind, Result};

pub const MIB: usize = 1 << 20;

/// The program itself: code, stacks, the config, compiled rules.
const RESERVED_BYTES: usize = 12 * MIB;
/// What a worker needs to read: two huge pages of mapped input, and one split chunk.
const READING_BYTES: usize = 6 * MIB;
const WORKER_BYTES_MIN: usize = 14 * MIB;
/// Beyond this, a huge group of rows is paged out, however large the budget is.
const WORKER_BYTES_MAX: usize = 128 * MIB;
/// Spools stay in memory up to this size. Beyond it the page cache is as fast, and can be reclaimed.
const POOL_BYTES_MAX: usize = 32 * MIB;
/// The smallest budget that holds one worker.
pub const BUDGET_MIB_MIN: u64 = 32;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub total_bytes: usize,
    pub workers: usize,
    /// The index of the right side; after that, the files that a report reads at random.
    pub index_bytes: usize,
    /// Unpacking and decoding inputs, before anything else runs.
    pub staging_bytes: usize,
    /// Spooled blocks that are kept in memory.
    pub pool_bytes: usize,
    /// The unit in which spools are stored. A power of two.
    pub block_bytes: usize,
    /// The most parts of one sorter. Each costs a block per worker, and a worker may write to two sorters.
    pub parts_max: usize,
    /// What one worker may sort at a time.
    pub sort_bytes: usize,
    /// What one worker may keep in its `SpillVec`s together, while it is not reading input.
    pub group_bytes: usize,
    /// The unit in which input is split among workers. A power of two.
    pub chunk_bytes: usize,
}

impl Budget {
    pub fn new(resources: &Resources, machine: &Machine) -> Result<Budget> {
        let total_mib = resources.max_memory_mb.unwrap_or(machine.memory_bytes / 4 * 3 / MIB as u64);
        if total_mib < BUDGET_MIB_MIN {
            let message = format!("a memory budget of {total_mib} MiB is too small to run in");
            let help = match resources.max_memory_mb {
                Some(_) => format!("set --max-memory-mb or index.max_memory_mb to {BUDGET_MIB_MIN} or more"),
                None => "the budget is three quarters of the memory available; allow the process 64 MiB".to_owned(),
            };
            return Err(Error::new(ErrorKind::Usage, message).with_help(help));
        }
        let total_bytes = usize::try_from(total_mib).unwrap_or(usize::MAX).saturating_mul(MIB);
        let pool_bytes = (total_bytes / 16).min(POOL_BYTES_MAX);
        let shared_bytes = total_bytes - RESERVED_BYTES - pool_bytes;
        // Beyond two, more workers may not crowd out the index.
        let workers_max = (shared_bytes / WORKER_BYTES_MIN).min((shared_bytes / (2 * WORKER_BYTES_MIN)).max(2));
        let workers = resources.threads.unwrap_or(machine.cpus).clamp(1, workers_max.min(256));
        let worker_bytes = (shared_bytes / workers).min(WORKER_BYTES_MAX);

        let parts_max = 256;
        let block_bytes = (1 << (worker_bytes / 6 / parts_max).ilog2()).clamp(8 << 10, 32 << 10);
        let tails_bytes = parts_max * block_bytes;
        let spare_bytes = worker_bytes - READING_BYTES - 2 * tails_bytes;
        // A larger buffer only falls out of the processor's caches.
        let sort_bytes = spare_bytes.min(16 * MIB);
        let budget = Budget {
            total_bytes,
            workers,
            index_bytes: shared_bytes - workers * (READING_BYTES + 2 * tails_bytes),
            staging_bytes: shared_bytes,
            pool_bytes,
            block_bytes,
            parts_max,
            sort_bytes,
            group_bytes: READING_BYTES + spare_bytes - sort_bytes,
            chunk_bytes: 256 << 10,
        };
        Ok(resources.toy_bytes.map_or(budget, |bytes| budget.shrunk_to(bytes)))
    }

    /// Makes every buffer so small that a few hundred rows take every path that gigabytes would.
    fn shrunk_to(self, bytes: usize) -> Budget {
        Budget {
            index_bytes: bytes,
            pool_bytes: bytes,
            block_bytes: 256,
            parts_max: 4,
            sort_bytes: bytes,
            group_bytes: bytes,
            chunk_bytes: (bytes / 8).next_power_of_two(),
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn budget(max_memory_mb: Option<u64>, memory_mib: u64, cpus: usize) -> Result<Budget> {
        let machine = Machine { memory_bytes: memory_mib << 20, is_container: true, cpus };
        Budget::new(&Resources { max_memory_mb, ..Resources::default() }, &machine)
    }

    #[test]
    fn a_64_mib_container_gets_48_and_two_workers() {
        let budget = budget(None, 64, 16).unwrap();
        assert_eq!((budget.total_bytes, budget.workers), (48 * MIB, 2));
    }

    #[test]
    fn workers_follow_the_cpus_where_memory_allows() {
        assert_eq!(budget(None, 4096, 1).unwrap().workers, 1);
        assert_eq!(budget(None, 4096, 16).unwrap().workers, 16);
        assert_eq!(budget(Some(32), 4096, 16).unwrap().workers, 1);
    }

    #[test]
    fn the_shares_never_add_up_to_more_than_the_budget() {
        for mib in (BUDGET_MIB_MIN..600).chain([4096, 1 << 20, u64::MAX]) {
            for cpus in [1, 2, 3, 7, 64] {
                let b = budget(Some(mib), 1024, cpus).unwrap();
                let worker = 2 * b.parts_max * b.block_bytes + b.sort_bytes + b.group_bytes;
                assert!(RESERVED_BYTES + b.pool_bytes + b.workers * worker <= b.total_bytes, "{b:?}");
                assert!(b.sort_bytes >= 4 * MIB && b.index_bytes >= b.sort_bytes, "{b:?}");
            }
        }
    }

    #[test]
    fn too_small_a_budget_is_refused() {
        assert!(budget(Some(31), 1024, 2).unwrap_err().message().contains("31 MiB is too small"));
    }
}
