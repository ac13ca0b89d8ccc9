//! The report as a workbook: the summary, the proof, and a sheet for each list.

use std::io::Write;

use super::report::TableReport;
use super::sample::SampleKind;
use crate::error::Result;
use crate::report::workbook::Workbook;

impl TableReport<'_> {
    /// Writes a workbook that lists every sample.
    pub fn write_xlsx(mut self, out: &mut dyn Write) -> Result<()> {
        let (names, mut workbook) = (self.names(), Workbook::new(self.tables.workspace, &self.overview())?);
        for kind in SampleKind::ALL {
            let mut list = workbook.list(kind.title(), kind.columns(names));
            self.for_each(kind, |sample| sample.for_each_line(names, |values| list.push(values)))?;
            list.finish()?;
        }
        workbook.write(out)
    }
}
