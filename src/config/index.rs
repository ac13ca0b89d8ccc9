//! The `index` block of both dialects: what a run may use.

use std::path::{Component, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::problems::Place;
use super::scalars::{filled, word};
use crate::spill::{Backend, Resources};

/// Memory and temporary files. What is left out follows the machine or container.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Index {
    /// Where the index of the right side lives. The default is `auto`.
    #[serde(deserialize_with = "word")]
    backend: Option<Backend>,
    /// The folder for temporary files, without `..`. A relative one starts at the working directory.
    #[serde(deserialize_with = "filled")]
    spill_dir: Option<String>,
    /// Under `auto`, a right side above this many MiB goes to disk. 0 leaves the choice to the memory budget.
    auto_max_right_file_mb: Option<u32>,
    /// The cap on peak resident memory, in MiB. 0 is three quarters of the container's limit or of available RAM.
    max_memory_mb: Option<u32>,
    /// The cap on temporary files, in MiB. 0 is no cap.
    max_temp_disk_mb: Option<u32>,
    /// The number of partitions to start with on disk: at least 2, or 0 to fit the budget.
    partition_count: Option<u32>,
}

impl Index {
    pub fn compile(self, mut place: Place<'_>) -> Resources {
        let spill_dir = self.spill_dir.map(PathBuf::from);
        let climbs = spill_dir.iter().flat_map(|path| path.components()).any(|part| part == Component::ParentDir);
        place.refuse_if(climbs, "spill_dir", "may not hold `..`; write the folder's full path");
        place.refuse_if(
            self.partition_count == Some(1),
            "partition_count",
            "must be at least 2, or 0 to fit the budget",
        );
        let set = |value: Option<u32>| value.filter(|value| *value > 0);
        Resources {
            max_memory_mb: set(self.max_memory_mb).map(u64::from),
            max_temp_disk_mb: set(self.max_temp_disk_mb).map(u64::from),
            spill_dir,
            backend: self.backend.unwrap_or_default(),
            auto_max_right_file_mb: set(self.auto_max_right_file_mb).map(u64::from),
            partition_count: set(self.partition_count).map(|count| count as usize),
            ..Resources::default()
        }
    }
}
