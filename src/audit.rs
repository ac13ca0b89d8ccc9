//! The audit record: which bytes a result was made from.
//!
//! The files are hashed on a thread of their own while the run reads them, with plain reads through one small buffer,
//! so they add nothing to resident memory. That the hashed bytes are the reconciled ones rests on
//! `Books::check_unchanged`: start the audit after the books are opened, and check them after it has finished.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::matching::plan::PairPlan;
use crate::report::{FileInfo, RunInfo};
use crate::{Error, ErrorKind, Result};

const BLOCK_BYTES: usize = 128 << 10;

/// The files of each source, by its name.
type BySource<T> = BTreeMap<String, Vec<T>>;

/// Digests that are being taken. Dropping it stops the work.
pub struct Audit {
    hashing: JoinHandle<Result<BySource<FileInfo>>>,
    config_file: Option<FileInfo>,
    _stop: StopOnDrop,
}

struct StopOnDrop(Arc<AtomicBool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

impl Audit {
    /// Refuses what can be read only once. Ask before the books are opened, which would drain it.
    pub fn check_readable_twice(path: &Path) -> Result<()> {
        if path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            let message = "an audit records files that can be read again, and this is a pipe or standard input";
            return Err(Error::new(ErrorKind::Usage, message).in_file(path).with_help("save it to a file first"));
        }
        Ok(())
    }

    /// The record of one file. For a config, take it when the config is read.
    pub fn describe(path: &Path) -> Result<FileInfo> {
        Audit::check_readable_twice(path)?;
        describe(path, &AtomicBool::new(false))
    }

    /// Begins to hash the files of each source.
    pub fn start(files: BySource<PathBuf>, config_file: Option<FileInfo>) -> Result<Audit> {
        files.values().flatten().try_for_each(|path| Audit::check_readable_twice(path))?;
        let is_stopped = Arc::new(AtomicBool::new(false));
        let _stop = StopOnDrop(Arc::clone(&is_stopped));
        let hash_all = move || {
            let describe_all =
                |paths: Vec<PathBuf>| paths.iter().map(|path| describe(path, &is_stopped)).collect::<Result<_>>();
            files.into_iter().map(|(source, paths)| Ok((source, describe_all(paths)?))).collect()
        };
        let hashing =
            std::thread::Builder::new().spawn(hash_all).map_err(|cause| Error::io("start a thread", cause))?;
        Ok(Audit { hashing, config_file, _stop })
    }

    /// Waits for the digests. The same files and `time` give the same record.
    pub fn finish(self, plan: &PairPlan, time: Timestamp) -> Result<RunInfo> {
        let files = self.hashing.join().expect("hashing does not panic")?;
        let first_file = |source: &str| {
            let file = files.get(source).and_then(|files| files.first()).cloned();
            file.ok_or_else(|| Error::failed(format!("the audit was given no file of source {source:?}")))
        };
        let (left_file, right_file) = (first_file(&plan.left.name)?, first_file(&plan.rights[0].name)?);
        let mut id = Sha256::new();
        let in_order = [&plan.left].into_iter().chain(&plan.rights).filter_map(|source| files.get(&source.name));
        in_order.flatten().for_each(|file| id.update(&file.sha256));
        id.update((time.as_nanosecond() as i64).to_be_bytes());
        Ok(RunInfo {
            run_id: hex(&id.finalize()[..8]),
            timestamp: time.to_string(),
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            left_file,
            right_file,
            files,
            config_file: self.config_file,
            pair_config: plan.as_written.clone(),
            inferred_config: None,
            inference_confidence: None,
        })
    }
}

fn describe(path: &Path, is_stopped: &AtomicBool) -> Result<FileInfo> {
    let read = || -> io::Result<FileInfo> {
        let mut file = File::open(path)?;
        let mod_time = Timestamp::try_from(file.metadata()?.modified()?).map_err(io::Error::other)?.to_string();
        let (mut digest, mut block, mut size_bytes) = (Sha256::new(), vec![0; BLOCK_BYTES], 0);
        loop {
            match file.read(&mut block) {
                _ if is_stopped.load(Relaxed) => return Err(io::ErrorKind::Interrupted.into()),
                Ok(0) => break,
                Ok(bytes) => {
                    digest.update(&block[..bytes]);
                    size_bytes += bytes as u64;
                }
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(cause),
            }
        }
        Ok(FileInfo {
            path: path.to_string_lossy().into_owned(),
            sha256: hex(&digest.finalize()),
            size_bytes,
            mod_time,
        })
    };
    read().map_err(|cause| Error::io("hash the file", cause).in_file(path))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
