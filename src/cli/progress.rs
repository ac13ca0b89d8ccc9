//! The flags that ask for progress reports.

use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Progress")]
pub struct ProgressArgs {
    /// Write lines of progress to standard error, in place of the terminal's bar
    #[arg(long)]
    progress: bool,
    /// Write progress to this file as it happens, as NDJSON
    #[arg(long, value_name = "FILE")]
    progress_out: Option<PathBuf>,
    /// Rows between two reports
    #[arg(long, value_name = "ROWS", default_value_t = 1_000_000, value_parser = clap::value_parser!(u64).range(1..))]
    progress_every: u64,
    /// Longest silence between two reports, such as 500ms or 1m30s
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = positive_duration)]
    heartbeat_every: Duration,
}

fn positive_duration(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse::<jiff::SignedDuration>().ok().filter(|duration| duration.is_positive());
    duration.map(|duration| duration.unsigned_abs()).ok_or("expected a time above zero, such as 30s or 500ms")
}
