//! Progress for programs and log files: the lines of `--progress` and the records of `--progress-out`.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;
use tieout::progress::Stage;

use crate::cli::{process, terminal};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Started,
    Running,
    Completed,
    Failed,
    /// Of a warning.
    Observed,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RecordType {
    Progress,
    Heartbeat,
    Warning,
}

/// One line of `--progress-out`.
#[derive(Serialize, JsonSchema)]
pub struct Record {
    r#type: RecordType,
    /// Also in the result's summary.
    run_id: String,
    /// RFC 3339, in UTC.
    timestamp: String,
    stage: &'static str,
    status: Status,
    /// The source that the stage reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// Rows that the stage has handled.
    rows: u64,
    /// How much of the stage is done, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    percentage: Option<f64>,
    rows_per_second: f64,
    /// Since the stage began.
    elapsed_seconds: f64,
    /// Until the stage ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    eta_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rss_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cpu_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<Warning>,
}

#[derive(Serialize, JsonSchema)]
struct Warning {
    code: &'static str,
    message: String,
}

pub struct Log {
    pub run_id: String,
    writes_lines: bool,
    file: Option<File>,
    every_rows: u64,
    heartbeat: Duration,
    /// How many stages have been reported as started.
    started: usize,
    reported_rows: u64,
    reported_at: Instant,
}

impl Log {
    pub fn new(writes_lines: bool, file: Option<File>, every_rows: u64, heartbeat: Duration) -> Log {
        let run_id = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
        let reported_at = Instant::now();
        Log { run_id, writes_lines, file, every_rows, heartbeat, started: 0, reported_rows: 0, reported_at }
    }

    /// Reports what has happened since the last call. `status` is that of the last stage.
    pub fn update(&mut self, stages: &[Stage], status: Status) {
        for (at, stage) in stages.iter().enumerate().skip(self.started.saturating_sub(1)) {
            if at == self.started {
                self.started += 1;
                let fresh = Stage { rows: 0, done: 0, ..stage.clone() };
                self.write(self.record(RecordType::Progress, &fresh, Status::Started, stage.started));
            }
            let (status, until) =
                stages.get(at + 1).map_or((status, Instant::now()), |next| (Status::Completed, next.started));
            if status != Status::Running || stage.rows / self.every_rows > self.reported_rows / self.every_rows {
                self.write(self.record(RecordType::Progress, stage, status, until));
            } else if self.reported_at.elapsed() >= self.heartbeat {
                self.write(self.record(RecordType::Heartbeat, stage, status, until));
            }
        }
    }

    pub fn warn(&mut self, stages: &[Stage], message: String) {
        self.update(stages, Status::Running);
        let Some(stage) = stages.last() else { return };
        let record = self.record(RecordType::Warning, stage, Status::Observed, Instant::now());
        self.write(Record { warning: Some(Warning { code: "warning", message }), ..record });
    }

    fn record(&self, r#type: RecordType, stage: &Stage, status: Status, until: Instant) -> Record {
        let seconds = until.duration_since(stage.started).as_secs_f64();
        let share = if status == Status::Completed { 1.0 } else { (stage.done as f64 / stage.total as f64).min(1.0) };
        Record {
            r#type,
            run_id: self.run_id.clone(),
            timestamp: jiff::Timestamp::now().to_string(),
            stage: stage.name,
            status,
            source: stage.source.clone(),
            rows: stage.rows,
            percentage: (stage.total > 0).then(|| (share * 1e4).round() / 100.0),
            rows_per_second: (stage.rows as f64 / seconds.max(1e-6)).round(),
            elapsed_seconds: seconds,
            eta_seconds: seconds_left(stage, seconds).filter(|_| status == Status::Running),
            rss_bytes: process::memory_bytes("VmRSS"),
            cpu_seconds: process::cpu_seconds(),
            warning: None,
        }
    }

    fn write(&mut self, record: Record) {
        (self.reported_rows, self.reported_at) = (record.rows, Instant::now());
        let words = match record.status {
            Status::Running => Some(("", "rate")),
            Status::Completed => Some((" done", "avg_rate")),
            _ => None,
        };
        if let Some((done, rate)) = words.filter(|_| self.writes_lines) {
            let Record { stage, rows, elapsed_seconds, rows_per_second, .. } = record;
            terminal::note(format_args!(
                "progress: {stage}{done} rows={rows} elapsed={elapsed_seconds:.3}s {rate}={rows_per_second} rows/s"
            ));
        }
        let line = || serde_json::to_string(&record).expect("its keys are strings") + "\n";
        if let Some(Err(cause)) = self.file.as_mut().map(|file| file.write_all(line().as_bytes())) {
            terminal::warn(format_args!("cannot write --progress-out, so the run goes on without it: {cause}"));
            self.file = None;
        }
    }
}

/// At the pace of the `seconds` that the stage has taken so far.
pub fn seconds_left(stage: &Stage, seconds: f64) -> Option<f64> {
    let left = stage.total.checked_sub(stage.done).filter(|_| stage.done > 0)?;
    Some(seconds * left as f64 / stage.done as f64)
}
