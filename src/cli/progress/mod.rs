//! Following a run: a bar on a terminal, lines on standard error, records in a file.
//!
//! One thread looks at the run's counters a few times a second. If nobody is watching, there is no thread.

mod bar;
mod log;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use tieout::progress::Progress;
use tieout::{Error, Result};

use self::bar::Bar;
pub use self::log::Record;
use self::log::{Log, Status};
use super::failure::usage_error;
use super::output::Output;
use super::terminal;

const LOOK_EVERY: Duration = Duration::from_millis(100);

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

impl ProgressArgs {
    /// Starts to follow a run. `--progress-out` may be none of the files that it reads or writes.
    pub fn watch(&self, progress: Arc<Progress>, inputs: &[PathBuf], outputs: &[&Output]) -> Result<Watcher> {
        let file = self.progress_out.as_deref().map(|path| open_log(path, inputs, outputs)).transpose()?;
        let log = (self.progress || file.is_some())
            .then(|| Log::new(self.progress, file, self.progress_every, self.heartbeat_every));
        let bar = (!self.progress && terminal::is_watched()).then(Bar::default);
        let is_wanted = log.is_some() || bar.is_some();
        let views = Arc::new(Mutex::new(Views { progress, log, bar }));
        let (shared, pause) = (Arc::clone(&views), LOOK_EVERY.min(self.heartbeat_every));
        let (stop, stopped) = mpsc::channel();
        let follow = move || {
            while stopped.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
                shared.lock().unwrap().look(Status::Running);
            }
        };
        // Without the thread, the stages are still reported at the end.
        let thread = is_wanted.then(|| std::thread::Builder::new().spawn(follow).ok()).flatten();
        Ok(Watcher { views, thread: thread.map(|thread| (stop, thread)), ending: Status::Failed })
    }
}

fn open_log(path: &Path, inputs: &[PathBuf], outputs: &[&Output]) -> Result<File> {
    let refusal = |what| usage_error(format!("--progress-out cannot be {what}")).with_help("name a file of its own");
    if path == Path::new("-") || path == Path::new("/dev/stdout") {
        return Err(refusal("standard output"));
    }
    if path.is_symlink() && path.metadata().map_or(true, |target| target.is_file()) {
        return Err(refusal("a symbolic link"));
    }
    let log = Output::open(path).map_err(|error: Error| error.within("--progress-out"))?;
    log.refuse_to_replace(inputs)?;
    outputs.iter().try_for_each(|output| log.refuse_to_share(output))?;
    log.publish_unfinished()
}

struct Views {
    progress: Arc<Progress>,
    log: Option<Log>,
    bar: Option<Bar>,
}

impl Views {
    /// `status` is that of the last stage.
    fn look(&mut self, status: Status) {
        let stages = self.progress.stages();
        self.log.iter_mut().for_each(|log| log.update(&stages, status));
        self.bar.iter_mut().for_each(|bar| bar.update(&stages));
    }
}

/// Dropped before [`finish`](Self::finish), it reports that the run failed.
pub struct Watcher {
    views: Arc<Mutex<Views>>,
    thread: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
    ending: Status,
}

impl Watcher {
    /// The id in the progress records, if any were asked for.
    pub fn run_id(&self) -> Option<String> {
        self.views.lock().unwrap().log.as_ref().map(|log| log.run_id.clone())
    }

    /// Prints a warning clear of the bar, and records it.
    pub fn warn(&self, text: impl std::fmt::Display) {
        let Views { progress, log, bar } = &mut *self.views.lock().unwrap();
        bar.iter_mut().for_each(Bar::clear);
        terminal::warn(&text);
        log.iter_mut().for_each(|log| log.warn(&progress.stages(), text.to_string()));
    }

    /// Call it before anything else is written to the terminal.
    pub fn hide_bar(&self) {
        self.views.lock().unwrap().bar = None;
    }

    pub fn finish(mut self) {
        self.ending = Status::Completed;
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            thread.join().expect("the watcher does not panic");
        }
        self.hide_bar();
        self.views.lock().unwrap().look(self.ending);
    }
}
