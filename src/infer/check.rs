//! Tries a source's settings on a file, as a run would.

use super::proposal::Validation;
use super::survey::scan_until;
use crate::error::{Error, ErrorKind, Result};
use crate::matching::Books;
use crate::matching::plan::SourcePlan;
use crate::source::{Role, Source, SourceRequest, Wanted};
use crate::spill::Workspace;
use crate::value::NameMatch;

const BAD_ROWS_LISTED_MAX: usize = 20;

/// How a file fits a source's settings.
#[derive(Debug, Default)]
pub struct SourceCheck {
    /// Each column that the settings name.
    pub columns: Vec<ColumnCheck>,
    /// The columns that the file has.
    pub headers: Vec<String>,
    /// None are read if a column is missing.
    pub rows_read: u64,
    /// Those that do not read as transactions.
    pub bad_row_count: u64,
    /// The first of them.
    pub bad_rows: Vec<Error>,
}

/// One column that a setting names.
#[derive(Debug)]
pub struct ColumnCheck {
    /// Such as `date_col`.
    pub setting: &'static str,
    /// The name that it gives.
    pub name: String,
    /// Why the file does not have it.
    pub fault: Option<Error>,
}

/// Looks for every column of `plan` and, if all are there, reads up to `rows_max` rows.
pub fn check_source(plan: &SourcePlan, rows_max: u64, workspace: &Workspace) -> Result<SourceCheck> {
    let named = plan.transaction.named_columns();
    let found = |(setting, name): (&'static str, &str)| ColumnCheck { setting, name: name.to_owned(), fault: None };
    let mut check = SourceCheck { columns: named.into_iter().map(found).collect(), ..SourceCheck::default() };
    let books = match Books::open_source(plan, workspace) {
        Err(error) if error.kind() == ErrorKind::InputMismatch => {
            return with_missing(check, plan, workspace).ok_or(error);
        }
        opened => opened?,
    };
    let book = &books.books[0];
    check.headers = book.source.columns().names().to_vec();
    let mut reader = book.reader();
    scan_until(&book.source, workspace, |batch, at, _| {
        if batch.role == Role::Data && check.rows_read < rows_max {
            check.rows_read += 1;
            if let Err(error) = reader.try_one(batch, at) {
                check.bad_row_count += 1;
                if check.bad_rows.len() < BAD_ROWS_LISTED_MAX {
                    check.bad_rows.push(batch.locate(at, error));
                }
            }
        }
        check.rows_read < rows_max
    })?;
    Ok(check)
}

/// Marks every missing column, where opening the source stopped at the first. `None` if it finds none.
fn with_missing(mut check: SourceCheck, plan: &SourcePlan, workspace: &Workspace) -> Option<SourceCheck> {
    // A pipe has been read already, and opening it again would wait for ever.
    plan.files.expand().ok().filter(|paths| paths.iter().all(|path| path.is_file()))?;
    let expected = check.columns.iter().map(|column| column.name.clone()).collect();
    let wanted = Wanted { required: Vec::new(), expected, matching: NameMatch::AnyCase };
    let request = SourceRequest { name: &plan.name, files: &plan.files, settings: &plan.file_settings, wanted };
    let source = Source::open_all(&[request], workspace).ok()?.pop()?;
    let generated = plan.rules.generated_columns();
    for column in &mut check.columns {
        if !generated.iter().any(|name| NameMatch::AnyCase.fits(&column.name, name)) {
            column.fault = source.columns().require(&column.name, column.setting).err();
        }
    }
    check.headers = source.columns().names().to_vec();
    check.columns.iter().any(|column| column.fault.is_some()).then_some(check)
}

/// Reads a whole source. Returns its counts, and the fault that a run would stop at.
pub(super) fn validate(plan: &SourcePlan, workspace: &Workspace) -> Result<(Validation, Option<Error>)> {
    let read = Books::open_source(plan, workspace).and_then(|books| Ok(books.list()?.heading.summary.total_left));
    match read {
        Ok(rows) => Ok((Validation { rows_scanned: rows, successful_rows: rows, failed_rows: 0 }, None)),
        Err(fault) if matches!(fault.kind(), ErrorKind::BadRow | ErrorKind::InputMismatch) => {
            let SourceCheck { rows_read, bad_row_count, .. } =
                check_source(plan, u64::MAX, workspace).unwrap_or_default();
            let successful_rows = rows_read - bad_row_count;
            Ok((Validation { rows_scanned: rows_read, successful_rows, failed_rows: bad_row_count }, Some(fault)))
        }
        Err(error) => Err(error),
    }
}
