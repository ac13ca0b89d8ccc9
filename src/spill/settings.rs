//! What a run may use, as the user asked for it.

use std::path::PathBuf;

/// Where the index of the right side lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    /// In memory while it fits the budget, else in partitions on disk.
    #[default]
    Auto,
    /// In memory; the run fails where it does not fit.
    Memory,
    /// The same as `partitioned`.
    Disk,
    /// In partitions on disk, whatever its size.
    Partitioned,
}

/// Limits on a run. What is left unset follows the machine or container.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    /// The cap on the process's peak resident memory, in MiB.
    pub max_memory_mb: Option<u64>,
    /// The cap on temporary files, in MiB.
    pub max_temp_disk_mb: Option<u64>,
    /// The folder for temporary files.
    pub spill_dir: Option<PathBuf>,
    /// The most worker threads to use.
    pub threads: Option<usize>,
    /// Where the index of the right side lives.
    pub backend: Backend,
    /// Under [`Backend::Auto`], a right side above this many MiB is partitioned.
    pub auto_max_right_file_mb: Option<u64>,
    /// The number of partitions to start with.
    pub partition_count: Option<usize>,
    /// For tests: shrinks every buffer to about this size, so that small inputs spill.
    #[doc(hidden)]
    pub toy_bytes: Option<usize>,
}
