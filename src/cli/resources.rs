//! The flags that limit what a run may use.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use tieout::spill::{Resources, Workspace};

use super::{process, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = "Resources")]
pub struct ResourceArgs {
    /// Cap on peak memory, in MiB [default: three quarters of the container's limit, or of available RAM]
    #[arg(long, value_name = "MIB")]
    max_memory_mb: Option<u64>,
    /// Folder for temporary files [default: the system's, if it is on a disk]
    #[arg(long, value_name = "FOLDER")]
    spill_dir: Option<PathBuf>,
    /// Most worker threads to use [default: what the CPU quota and the memory cap allow]
    #[arg(long, alias = "partition-workers", value_name = "N")]
    threads: Option<usize>,
}

impl ResourceArgs {
    /// The config's limits, with these flags over them. As in a config, 0 leaves the choice to tieout.
    pub fn over(&self, mut resources: Resources) -> Resources {
        resources.max_memory_mb = self.max_memory_mb.or(resources.max_memory_mb).filter(|&limit| limit > 0);
        resources.spill_dir = self.spill_dir.clone().or(resources.spill_dir);
        resources.threads = self.threads.or(resources.threads).and_then(NonZeroUsize::new).map(NonZeroUsize::get);
        resources
    }
}

/// What the run has taken, for `--verbose`.
pub fn note_usage(workspace: &Workspace) {
    let mib = |bytes: u64| bytes.div_ceil(1 << 20);
    let memory = process::memory_bytes("VmHWM").map(|bytes| format!("peak memory: {} MiB, ", mib(bytes)));
    let disk_mib = mib(workspace.usage().temp_disk_bytes);
    terminal::note(format_args!("{}temporary files: {disk_mib} MiB", memory.unwrap_or_default()));
}
