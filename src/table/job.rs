//! Runs a table job, from its files to a report whose counts are proven to add up.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::Instant;

use ahash::AHashSet;

use super::decide::{REPEATS_NAMED_MAX, Repeats, Verdicts, Worker};
use super::heading::{ColumnStats, SkippedRows, TableHeading};
use super::layout::Layout;
use super::packed::{self, Cells};
use super::plan::TablePlan;
use super::read::{self, SideReader, SideTally};
use super::report::TableReport;
use super::{SIDE_NAMES, names, repeats};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::index::{self, Groups, Rows, Side};
use crate::source::{Skipped, Source, SourceRequest};
use crate::spill::Workspace;

const SIDES: [Side; 2] = [Side::Left, Side::Right];

/// The two sides of a table job, opened and checked against its config.
pub struct Tables<'w> {
    plan: &'w TablePlan,
    pub(super) workspace: &'w Workspace,
    pub(super) sources: [Source; 2],
    pub(super) layout: Layout,
    excluded_keys: AHashSet<Vec<u8>>,
    started: Instant,
}

impl<'w> Tables<'w> {
    /// Finds the files, stages those that need it, and reads their headers.
    pub fn open(plan: &'w TablePlan, workspace: &'w Workspace) -> Result<Tables<'w>> {
        let started = Instant::now();
        let requests = SIDES.map(|side| SourceRequest {
            name: SIDE_NAMES[side as usize],
            files: &plan.side(side).files,
            settings: &plan.side(side).file_settings,
            wanted: names::wanted(plan, side),
        });
        let sources = Source::open_all(&requests, workspace).map_err(names::classify)?;
        let sources: [Source; 2] = sources.try_into().ok().expect("each request gives a source");
        let layout = Layout::new(plan, &sources)?;
        Ok(Tables { plan, workspace, sources, excluded_keys: read::excluded_keys(plan, &layout), layout, started })
    }

    /// Every file that is read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().flat_map(Source::paths)
    }

    /// Reads both sides and compares them. The report needs no file again.
    pub fn compare(&self) -> Result<TableReport<'_>> {
        let (plan, workspace, [source, target]) = (self.plan, self.workspace, &self.sources);
        let partitions = Groups::partitions_for(workspace, source.bytes() + target.bytes());
        let mut workers = workspace.per_worker(|| {
            let readers = SIDES.map(|side| SideReader::new(plan, &self.layout, side, &self.excluded_keys));
            let verdicts = Verdicts::new(plan, &self.layout, target.first_id(), workspace);
            Worker::new(plan, readers, verdicts, Groups::new(workspace, partitions))
        });
        let placement = index::join(workspace, (source, Rows::All), (target, Rows::All), &mut workers)?;
        self.sources.iter().try_for_each(Source::check_unchanged)?;
        (0..2).try_for_each(|side| self.refuse_repeats(side, workers.iter().map(|worker| &worker.repeats[side])))?;

        let mut tallies: [SideTally; 2] = Default::default();
        let (mut all_verdicts, mut alike) = (Vec::new(), Vec::new());
        for mut worker in workers {
            tallies.iter_mut().zip(&mut worker.readers).for_each(|(tally, reader)| tally.merge(reader.take_tally()));
            all_verdicts.push(worker.verdicts);
            alike.extend(worker.alike);
        }
        if !alike.is_empty() {
            repeats::pair_off(workspace, partitions, alike, &mut all_verdicts)?;
        }
        let scanned = placement.scanned.map(|counts| counts.expect("both sides were scanned"));
        prove(&scanned, &tallies, &all_verdicts)?;

        let heading = self.heading(&scanned, tallies, &all_verdicts);
        let mut lists: [Vec<_>; 4] = Default::default();
        for sampler in all_verdicts.into_iter().filter_map(|verdicts| verdicts.sampler) {
            lists.iter_mut().zip(sampler.lists).for_each(|(list, own)| list.push(own));
        }
        let partitioned = placement.partitioned.map(|(count, reason)| format!("{count} partitions: {reason}"));
        Ok(TableReport { heading, partitioned, has_samples: plan.include_row_samples, tables: self, lists })
    }

    fn refuse_repeats<'a>(&self, side: usize, all: impl Iterator<Item = &'a Repeats> + Clone) -> Result<()> {
        let lowest: BTreeMap<_, _> = all.clone().flat_map(|repeats| &repeats.lowest).collect();
        let Some((_, &&[_, first_repeat])) = lowest.first_key_value() else { return Ok(()) };
        let source = &self.sources[side];
        let mut named = Vec::new();
        for (key, ids) in lowest.into_iter().take(REPEATS_NAMED_MAX) {
            let mut cells = Vec::new();
            packed::push_key_as_cells(&mut cells, key);
            let show = |(name, cell): (&String, &[u8])| match packed::text(cell) {
                "" => format!("{name}=null"),
                text => format!("{name}={}", quoted(text)),
            };
            let parts: Vec<String> = self.plan.keys.iter().zip(Cells(&cells)).map(show).collect();
            named.push(format!("{} (rows {} and {})", parts.join(" "), source.row_of(ids[0]), source.row_of(ids[1])));
        }
        let count: u64 = all.map(|repeats| repeats.keys).sum();
        let (noun, more) =
            (if count == 1 { "key" } else { "keys" }, if count > named.len() as u64 { ", …" } else { "" });
        let message = format!("the {} has {count} duplicate {noun}: {}{more}", SIDE_NAMES[side], named.join(", "));
        let help = "add a column to `keys`, filter those rows out, or set `duplicate_keys: pair`";
        let error = Error::new(ErrorKind::DuplicateKeys, message).with_help(help);
        Err(source.fetcher(None).fetch(first_repeat)?.locate(error))
    }

    fn heading(&self, scanned: &[Skipped; 2], tallies: [SideTally; 2], all: &[Verdicts]) -> TableHeading {
        let (plan, layout, [source, target]) = (self.plan, &self.layout, &tallies);
        let sum = |count: &dyn Fn(&Verdicts) -> u64| all.iter().map(count).sum::<u64>();
        let mut heading = TableHeading::of_plan(plan);

        let summary = &mut heading.summary;
        (summary.source_rows, summary.target_rows) = (source.kept, target.kept);
        [summary.missing_in_target, summary.missing_in_source] = [0, 1].map(|side| sum(&|own| own.lone[side]));
        summary.rows_with_mismatches = sum(&|own| own.mismatched);
        summary.mismatched_cells = sum(&|own| own.mismatched_cells.iter().sum());
        summary.comparison_time_seconds = self.started.elapsed().as_millis() as f64 / 1000.0;

        let details = &mut heading.details;
        details.keys = layout.names.keys.clone();
        details.compared_columns = layout.names.compared.clone();
        details.uncompared_columns = layout.uncompared.clone();
        let renamed = plan.column_mapping.iter().filter(|(source, target)| source != target);
        details.column_mapping = renamed.map(|(source, target)| (source.clone(), target.as_str().into())).collect();
        [details.read_rows_source, details.read_rows_target] = scanned.map(|counts| counts.data_rows);
        let filters = &mut details.filters_applied;
        [filters.source_excluded_rows_exclude_keys, filters.source_excluded_rows_row_filters] = source.excluded;
        [filters.target_excluded_rows_exclude_keys, filters.target_excluded_rows_row_filters] = target.excluded;
        filters.source_excluded_rows = source.excluded.iter().sum();
        filters.target_excluded_rows = target.excluded.iter().sum();
        for (at, name) in layout.names.compared.iter().enumerate().filter(|_| plan.include_column_stats) {
            let mismatched_count = sum(&|own| own.mismatched_cells[at]);
            details.column_stats.insert(name.clone(), ColumnStats { mismatched_count });
        }

        heading.warnings = [&plan.warnings[..], &layout.warnings].concat();
        for ((name, counts), tally) in SIDE_NAMES.into_iter().zip(scanned).zip(tallies) {
            let Skipped { blank_rows, repeated_headers, .. } = *counts;
            let skipped = SkippedRows { blank_rows, repeated_headers, footer_rows: tally.footers };
            heading.details.skipped_rows.extend((skipped != SkippedRows::default()).then_some((name, skipped)));
            for (count, _, first) in tally.failures.into_values() {
                let rows = if count == 1 { "row" } else { "rows" };
                heading.warnings.push(format!("{first}; this pipeline failed on {count} {name} {rows}"));
            }
            heading.data_quality.extend((!tally.quality.is_empty()).then_some((name, tally.quality)));
        }
        let mut seen = HashSet::new();
        heading.warnings.retain(|warning| seen.insert(warning.clone()));
        heading
    }
}

/// Every row that was read must have ended in exactly one place.
fn prove(scanned: &[Skipped; 2], tallies: &[SideTally; 2], all: &[Verdicts]) -> Result<()> {
    for (side, (Skipped { data_rows, .. }, tally)) in scanned.iter().zip(tallies).enumerate() {
        let decided: u64 = all.iter().map(|own| own.agreed + own.mismatched + own.lone[side]).sum();
        let placed = decided + tally.excluded.iter().sum::<u64>() + tally.skipped;
        if decided != tally.kept || placed != *data_rows {
            let message = format!("the {} has {data_rows} rows, but {placed} were accounted for", SIDE_NAMES[side]);
            return Err(Error::failed(message).with_help("this is a fault in tieout; please report it"));
        }
    }
    Ok(())
}
