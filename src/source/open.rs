//! A source's files, opened, with their headers laid over one list of columns.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use super::header::{self, Header, Wanted};
use super::input::Input;
use super::row_id::{Checkpoints, OFFSET_MAX, RowId};
use super::settings::{FileSettings, Files};
use crate::error::{Error, Result};
use crate::spill::{Ranges, Workspace};
use crate::value::{Columns, NameMatch};

/// Below this size, opening files side by side costs more than it saves, unless there are many.
const SIDE_BY_SIDE_BYTES_MIN: u64 = 256 << 10;
const SIDE_BY_SIDE_FILES_MIN: usize = 32;

/// What to open.
pub struct SourceRequest<'a> {
    pub name: &'a str,
    pub files: &'a Files,
    pub settings: &'a FileSettings,
    pub wanted: Wanted,
}

/// One or more files, read as one table.
pub struct Source {
    name: String,
    columns: Columns,
    pub(super) files: Vec<File>,
    pub(super) footer_starts: Option<String>,
    /// Set by the first scan.
    pub(super) checkpoints: OnceLock<Checkpoints>,
}

pub(super) struct File {
    pub input: Input,
    pub header: Header,
    pub shown_path: String,
    /// The offset of its first byte among all files of the job.
    pub base: u64,
    /// For each of the source's columns, its position in this file; past any record's end if the file lacks it.
    pub positions: Vec<u32>,
    /// Whether its columns are the source's first ones, in their order.
    pub is_in_order: bool,
    /// The same for files whose records can stand in one batch.
    pub shape: usize,
}

impl Source {
    /// Opens all sources of a job. Their row ids ascend in this order.
    pub fn open_all(requests: &[SourceRequest], workspace: &Workspace) -> Result<Vec<Source>> {
        let mut paths: Vec<(usize, PathBuf)> = Vec::new();
        for (at, request) in requests.iter().enumerate() {
            let found = request.files.expand();
            let found = found.map_err(|error| error.within(format_args!("source {:?}", request.name)))?;
            paths.extend(found.into_iter().map(|path| (at, path)));
        }

        workspace.progress.begin("parse", None, 0);
        let at_once = files_at_once(&paths, requests).clamp(1, workspace.budget.workers);
        let opened: Vec<_> = paths.iter().map(|_| Mutex::new(None)).collect();
        workspace.spread(&mut vec![(); at_once], paths.len(), |(), number| {
            let (request, path) = (&requests[paths[number].0], &paths[number].1);
            let input = Input::open(path, request.settings, workspace, at_once)?;
            let header =
                header::find(&input, request.settings, &request.wanted).map_err(|error| error.in_file(path))?;
            *opened[number].lock().unwrap() = Some((input, header));
            Ok(())
        })?;

        let mut sources: Vec<Source> = requests.iter().map(Source::without_files).collect();
        let mut base = 0;
        for ((at, path), opened) in paths.iter().zip(opened) {
            let (input, header) = opened.into_inner().unwrap().expect("every file was opened");
            let bytes = input.mapping.bytes().len() as u64;
            sources[*at].add(input, header, base, &requests[*at].wanted).map_err(|error| error.in_file(path))?;
            base += bytes + 1;
            if base >= OFFSET_MAX {
                return Err(Error::failed("the inputs of one job are over the limit of 1 TiB").in_file(path));
            }
        }
        for source in &mut sources {
            let width = source.columns.names().len();
            source.files.iter_mut().for_each(|file| file.positions.resize(width, u32::MAX));
        }
        Ok(sources)
    }

    pub(super) fn without_files(request: &SourceRequest) -> Source {
        Source {
            name: request.name.to_owned(),
            columns: Columns::new(Vec::new(), request.wanted.matching),
            files: Vec::new(),
            footer_starts: request.settings.footer_starts.clone(),
            checkpoints: OnceLock::new(),
        }
    }

    pub(super) fn add(&mut self, input: Input, header: Header, base: u64, wanted: &Wanted) -> Result<()> {
        let own = Columns::new(header.names.clone(), wanted.matching);
        let advise = |error: Error| match error.help().zip(input.why_columns_may_lack()) {
            Some((help, advice)) => error.clone().with_help(format!("{help}; {advice}")),
            None => error,
        };
        for (setting, name) in &wanted.required {
            own.require(name, setting).map_err(advise).map_err(|error| match header.line {
                Some(line) => error.at_line(line),
                None => error,
            })?;
        }
        let positions = self.lay_over(&header.names);
        let shown_path = input.path.to_string_lossy().into_owned();
        let is_in_order = positions.iter().copied().take(header.names.len()).eq(0..header.names.len() as u32);
        let is_alike = |last: &&File| {
            (last.header.delimiter, &last.header.names, last.input.is_typed())
                == (header.delimiter, &header.names, input.is_typed())
        };
        let shape = self.files.last().filter(is_alike).map_or(self.files.len(), |last| last.shape);
        self.files.push(File { input, header, shown_path, base, positions, is_in_order, shape });
        Ok(())
    }

    /// Finds each of `names` among the source's columns, or adds it.
    fn lay_over(&mut self, names: &[String]) -> Vec<u32> {
        let mut positions = vec![u32::MAX; self.columns.names().len()];
        let mut unplaced: Vec<usize> = (0..names.len()).collect();
        for matching in [NameMatch::Exact, self.columns.matching()] {
            let spelling =
                |name: &str| if matching == NameMatch::Exact { name.to_owned() } else { name.to_lowercase() };
            let mut free: HashMap<String, Vec<usize>> = HashMap::new();
            for (column, name) in self.columns.names().iter().enumerate().rev() {
                if positions[column] == u32::MAX {
                    free.entry(spelling(name)).or_default().push(column);
                }
            }
            unplaced.retain(|&at| {
                let column = free.get_mut(&spelling(&names[at])).and_then(Vec::pop);
                column.map(|column| positions[column] = at as u32).is_none()
            });
        }
        for at in unplaced {
            self.columns.push(names[at].clone());
            positions.push(at as u32);
        }
        positions
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The first file's columns, then those that only later files have.
    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    pub fn paths(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.files.iter().map(|file| file.input.path.as_path())
    }

    /// The first file's delimiter, and the line of its header.
    pub fn shape(&self) -> (u8, Option<u64>) {
        (self.files[0].header.delimiter, self.files[0].header.line)
    }

    /// The size of its text, after staging.
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.input.mapping.bytes().len() as u64).sum()
    }

    /// No row of this source has a lower id, and every row of the sources before it has.
    pub fn first_id(&self) -> RowId {
        RowId::at(self.files[0].base)
    }

    /// No row of this source has a higher id.
    pub fn last_id(&self) -> RowId {
        RowId::at(self.files[0].base + self.bytes() + self.files.len() as u64)
    }

    /// Ranges for a sorter of about `bytes` whose keys are this source's row ids. It has half the parts that a sorter
    /// may have, since there is one for each side.
    pub fn id_ranges(&self, workspace: &Workspace, bytes: u64) -> Ranges {
        let parts = workspace.parts_for(bytes).min(workspace.budget.parts_max / 2);
        Ranges::new(self.first_id().0, self.last_id().0, parts)
    }

    /// The number of the file that holds `id`.
    #[inline]
    pub fn file_of(&self, id: RowId) -> usize {
        if self.files.len() == 1 { 0 } else { self.files.partition_point(|file| file.base <= id.offset()) - 1 }
    }

    #[inline]
    pub(super) fn checkpoints(&self) -> &Checkpoints {
        self.checkpoints.get().expect("the source was scanned")
    }

    /// The data row that `id` is, from 1. The source must have been scanned.
    pub fn row_of(&self, id: RowId) -> u64 {
        self.checkpoints().locate(id).0
    }

    /// The number of data rows. The source must have been scanned.
    pub fn rows(&self) -> u64 {
        self.checkpoints().rows
    }

    pub fn check_unchanged(&self) -> Result<()> {
        self.files.iter().try_for_each(|file| file.input.check_unchanged())
    }

    /// Takes the files out of resident memory, after they were read at random.
    pub fn release(&self) {
        self.files.iter().for_each(|file| file.input.mapping.release_all());
    }
}

/// How many files are worth opening side by side. Those that are staged share the memory and the threads.
fn files_at_once(paths: &[(usize, PathBuf)], requests: &[SourceRequest]) -> usize {
    let is_large =
        |(at, path): &&(usize, PathBuf)| Input::stages_more_than(SIDE_BY_SIDE_BYTES_MIN, path, requests[*at].settings);
    match paths.iter().filter(is_large).count() {
        0 if paths.len() >= SIDE_BY_SIDE_FILES_MIN => paths.len(),
        large => large,
    }
}
