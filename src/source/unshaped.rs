//! A file that is open, but whose delimiter and header are not known yet, because no config names its columns.

use std::path::Path;

use super::header::{self, Line, Wanted};
use super::input::Input;
use super::open::{Source, SourceRequest};
use super::settings::{FileSettings, FileType, Files};
use super::stage::Staged;
use crate::error::Result;
use crate::spill::Workspace;
use crate::value::NameMatch;

/// One file, staged once, however many shapes are tried on it.
pub struct Unshaped(Input);

impl Unshaped {
    pub fn open(path: &Path, settings: &FileSettings, workspace: &Workspace) -> Result<Unshaped> {
        Input::open(path, settings, workspace, 1).map(Unshaped)
    }

    /// What the file turned out to hold.
    pub fn file_type(&self) -> FileType {
        match self.0.staged {
            Staged::Text => FileType::Csv,
            Staged::Rows => FileType::Xlsx,
            Staged::Objects { .. } => FileType::Json,
        }
    }

    /// Up to `count` records that are not blank, under each delimiter that the file may have.
    pub fn first_lines(&self, count: usize) -> Vec<(u8, Vec<Line>)> {
        header::first_lines(&self.0, count)
    }

    /// The file as a source of the shape that `settings` give.
    pub fn into_source(self, settings: &FileSettings) -> Result<Source> {
        let path = self.0.path.clone();
        let wanted = Wanted { required: Vec::new(), expected: Vec::new(), matching: NameMatch::AnyCase };
        let request = SourceRequest { name: "", files: &Files::Path(path.clone()), settings, wanted };
        let header = header::find(&self.0, settings, &request.wanted).map_err(|error| error.in_file(&path))?;
        let mut source = Source::without_files(&request);
        source.add(self.0, header, 0, &request.wanted)?;
        Ok(source)
    }
}
