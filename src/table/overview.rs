//! The verdict, the figures and the lists of a table job, as the page and the workbook give them.

use std::cmp::Reverse;

use super::report::TableReport;
use super::sample::{Sample, SampleKind, SampleNames};
use super::{SIDE_NAMES, Summary};
use crate::error::Result;
use crate::report::view::{Column, Content, Overview, Panel, Tally, Tile, Tone, Value, counted};

impl SampleKind {
    pub(super) fn title(self) -> &'static str {
        ["Missing in target", "Missing in source", "Mismatches", "Excluded"][self as usize]
    }

    /// The columns of its list. A row has a line, and so has each cell that differs.
    pub(super) fn columns(self, names: &SampleNames) -> Vec<Column> {
        let numbers = ["Source row", "Target row"].map(|title| Column::new(title, Content::Number));
        let text = |name: &String| Column::new(name, Content::Text);
        let keys = names.keys.iter().map(|name| text(name).under("key"));
        match self {
            SampleKind::ValueMismatch => {
                let values = ["Source", "Target"].map(|title| Column::new(title, Content::Text).marked(true));
                numbers.into_iter().chain(keys).chain([Column::new("Column", Content::Text)]).chain(values).collect()
            }
            SampleKind::Excluded => {
                numbers.into_iter().chain(keys).chain([Column::new("Reason", Content::Short)]).collect()
            }
            missing => {
                let side = missing as usize;
                [numbers[side].clone()].into_iter().chain(keys).chain(names.rows[side].iter().map(text)).collect()
            }
        }
    }
}

impl<'a> Sample<'a> {
    /// Hands over each of its lines. Cells stay text, since a table job does not say what type they have.
    pub(super) fn for_each_line(
        &self,
        names: &'a SampleNames,
        mut each: impl FnMut(&mut dyn Iterator<Item = Value<'a>>) -> Result<()>,
    ) -> Result<()> {
        let numbers = self.line_numbers.map(|number| number.map(Value::count).unwrap_or_default());
        let start = || numbers.clone().into_iter().chain(self.key().map(Value::text));
        match (self.kind, self.reason) {
            (SampleKind::ValueMismatch, _) => self.differences().try_for_each(|cell| {
                each(&mut start().chain([&names.compared[cell.column], cell.source, cell.target].map(Value::text)))
            }),
            (_, Some(reason)) => each(&mut start().chain([Value::text(reason.name())])),
            _ => each(&mut start().filter(|value| *value != Value::Empty).chain(self.row().map(Value::text))),
        }
    }
}

impl TableReport<'_> {
    pub(super) fn overview(&self) -> Overview {
        let (summary, details) = (&self.heading.summary, &self.heading.details);
        let differing = summary.missing_in_target + summary.missing_in_source + summary.rows_with_mismatches;
        let verdict = match differing {
            0 if summary.source_rows == 0 => "No rows to compare".to_owned(),
            0 => "The tables agree".to_owned(),
            _ => format!("{} to review", counted(differing, "row")),
        };
        let columns = counted(details.compared_columns.len() as u64, "column");
        let mut detail = format!("Rows were paired on {}, and compared in {columns}.", details.keys.join(", "));
        if !self.has_samples {
            detail += " This is a summary only: no rows are listed.";
        }
        let [source, target] = self.tables.sources.each_ref().map(|source| {
            let paths: Vec<_> = source.paths().collect();
            let first = paths.first().map(|path| path.display().to_string()).unwrap_or_default();
            if paths.len() > 1 {
                format!("{first} and {}", counted(paths.len() as u64 - 1, "more file"))
            } else {
                first
            }
        });
        let tiles = [
            ("Source rows", summary.source_rows),
            ("Target rows", summary.target_rows),
            ("Missing rows", summary.missing_in_target + summary.missing_in_source),
            ("Rows that differ", summary.rows_with_mismatches),
            ("Cells that differ", summary.mismatched_cells),
        ];
        let mut warnings = Panel::new("Warnings", "", vec![Column::new("Warning", Content::Text)]);
        self.heading.warnings.iter().for_each(|warning| warnings.push([Value::text(warning.clone())]));
        Overview {
            title: "Table comparison".to_owned(),
            subtitle: format!("{source} against {target}"),
            is_clean: differing == 0,
            verdict,
            detail,
            tiles: tiles.map(|(label, count)| Tile::new(label, Value::count(count), "")).into(),
            tallies: self.tallies(),
            proof: self.proof(),
            panels: [warnings].into_iter().filter(|panel| !panel.lines.is_empty()).collect(),
        }
    }

    fn tallies(&self) -> Vec<Tally> {
        let summary = &self.heading.summary;
        let outcomes = [
            ("Equal", equal_rows(summary), Tone::Good),
            (SampleKind::ValueMismatch.title(), summary.rows_with_mismatches, Tone::Differing),
            (SampleKind::MissingInTarget.title(), summary.missing_in_target, Tone::Open),
            (SampleKind::MissingInSource.title(), summary.missing_in_source, Tone::Open),
        ];
        let outcomes = outcomes.map(|(name, count, tone)| (name.to_owned(), count, tone)).to_vec();
        let stats = self.heading.details.column_stats.iter();
        let mut columns: Vec<_> =
            stats.map(|(name, stats)| (name.clone(), stats.mismatched_count, Tone::Differing)).collect();
        columns.sort_by_key(|&(_, count, _)| Reverse(count));
        let tally = |(title, mut counts): (_, Vec<_>)| {
            counts.retain(|&(_, count, _)| count > 0);
            Tally { title, counts }
        };
        [("Outcomes", outcomes), ("Mismatches by column", columns)].map(tally).into()
    }

    fn proof(&self) -> Panel {
        let (summary, details) = (&self.heading.summary, &self.heading.details);
        let sides = ["Source rows", "Target rows"].map(|title| Column::new(title, Content::Number));
        let columns = [Column::new("Outcome", Content::Text)].into_iter().chain(sides).collect();
        let mut panel =
            Panel::new("Proof", "Every row has exactly one outcome, and they add up to what was read.", columns);
        let skipped = |side| self.heading.data_quality.get(side).map_or(0, |quality| quality.totals.rows_skipped);
        let filters = &details.filters_applied;
        let outcomes = [
            ("Equal", [equal_rows(summary); 2]),
            ("Differing", [summary.rows_with_mismatches; 2]),
            ("Missing on the other side", [summary.missing_in_target, summary.missing_in_source]),
            ("Excluded", [filters.source_excluded_rows, filters.target_excluded_rows]),
            ("Skipped by cleansing", SIDE_NAMES.map(skipped)),
        ];
        let line = |title, [source, target]: [u64; 2]| [Value::text(title), Value::count(source), Value::count(target)];
        for (title, counts) in outcomes.into_iter().filter(|(_, counts)| *counts != [0; 2]) {
            panel.push(line(title, counts));
        }
        panel.push_total(line("Read from the files", [details.read_rows_source, details.read_rows_target]));
        panel
    }
}

fn equal_rows(summary: &Summary) -> u64 {
    summary.source_rows - summary.missing_in_target - summary.rows_with_mismatches
}
