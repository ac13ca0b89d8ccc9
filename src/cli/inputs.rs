//! Which files a run reads: the flags that replace a source's pattern, and the list that outputs must stay clear of.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tieout::Result;
use tieout::matching::plan::{PairPlan, SourcePlan};
use tieout::report::Reconciliation;
use tieout::source::Files;

use super::failure::usage_error;

#[derive(clap::Args)]
pub struct FileArgs {
    /// Read this file in place of the left source's pattern; - is standard input
    #[arg(long, value_name = "PATH")]
    left_file: Option<PathBuf>,
    /// The same for the right source. With several counterparts, NAME says which, and the flag may be repeated
    #[arg(long, value_name = "[NAME=]PATH")]
    right_file: Vec<OsString>,
}

impl FileArgs {
    pub fn replace_in(&self, plan: &mut PairPlan) -> Result<()> {
        if let Some(path) = &self.left_file {
            plan.left.files = Files::Path(path.clone());
        }
        for argument in &self.right_file {
            let (at, path) = counterpart_and_path(argument, &plan.rights)?;
            let source = &mut plan.rights[at];
            if let Files::Path(_) = std::mem::replace(&mut source.files, Files::Path(path.into())) {
                let message = format!("--right-file is given twice for {:?}", source.name);
                return Err(usage_error(message).with_help("to read several files, use a `file_pattern`"));
            }
        }
        Ok(())
    }
}

/// A path may hold `=` too, as in `day=3/bank.csv`, so only a counterpart's name counts as a name.
fn counterpart_and_path<'a>(argument: &'a OsStr, rights: &[SourcePlan]) -> Result<(usize, &'a OsStr)> {
    let after_name = |right: &SourcePlan| argument.as_bytes().strip_prefix(right.name.as_bytes())?.strip_prefix(b"=");
    let named = rights.iter().enumerate().find_map(|(at, right)| Some((at, OsStr::from_bytes(after_name(right)?))));
    named.or((rights.len() == 1).then_some((0, argument))).ok_or_else(|| {
        let names: Vec<&str> = rights.iter().map(|right| right.name.as_str()).collect();
        usage_error(format!("--right-file {argument:?} does not say which counterpart it is for"))
            .with_help(format!("write NAME=PATH, where NAME is one of {}", names.join(", ")))
    })
}

/// Expands each source's pattern now, so that the files that are checked and hashed are the very ones that are read.
pub fn pin_files<'a>(sources: impl Iterator<Item = &'a mut SourcePlan>) -> Result<BTreeMap<String, Vec<PathBuf>>> {
    let mut by_source = BTreeMap::new();
    for source in sources {
        let paths = source.files.expand().map_err(|error| error.within(format_args!("source {:?}", source.name)))?;
        source.files = Files::List(paths.clone());
        by_source.insert(source.name.clone(), paths);
    }
    let is_stdin = |path: &&PathBuf| ["-", "/dev/stdin", "/dev/fd/0"].iter().any(|name| *path == Path::new(name));
    if by_source.values().flatten().filter(is_stdin).count() > 1 {
        let error = usage_error("only one source can be read from standard input");
        return Err(error.with_help("give the other as a file or a named pipe, such as <(command)"));
    }
    Ok(by_source)
}

/// A bad row may be set aside only if there is a place where the user will find it.
pub fn require_rejects(source: &SourcePlan, rejects: Option<&Path>) -> Result<()> {
    if source.rejects_bad_rows && rejects.is_none() {
        let message = format!("source {:?} has `on_bad_row: reject`, but its bad rows have nowhere to go", source.name);
        return Err(usage_error(message).with_help("add `--rejects rejects.csv`"));
    }
    Ok(())
}

/// Points to the rows that were set aside, if there are any.
pub fn rejects_warning(result: &Reconciliation, rejects: Option<&Path>) -> Option<String> {
    let rows = Some(result.rejected_rows()).filter(|&rows| rows > 0)?;
    Some(format!("bad rows set aside: {rows}; see {}", rejects?.display()))
}
