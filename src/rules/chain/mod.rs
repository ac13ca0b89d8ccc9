//! Chains of standardizers: each step takes the output of the one before it.

mod settings;

use std::ops::Range;

use bumpalo::Bump;
use serde::Serialize;
pub use settings::{ChainSettings, StandardizeSettings};

use super::number;
use super::quality::StepQuality;
use super::standardize::{ADDRESS_PARTS, Standardizer, Status};
use crate::error::{Error, Result, quoted};
use crate::value::{Cell, Columns};

type Parts<'a> = [&'a str; ADDRESS_PARTS.len()];

/// The active standardizers of one column.
#[derive(Clone, Debug)]
pub struct Chain {
    steps: Vec<Standardizer>,
}

/// What a chain does to one value, step by step.
#[derive(Clone, Debug, Serialize)]
pub struct Trace {
    pub input: String,
    pub output: String,
    /// `changed` if the output differs from the input; else `kept` if any step kept its value.
    pub status: Status,
    /// Empty for a blank value, which no step sees.
    pub steps: Vec<StepTrace>,
    /// The parts of an address that are not empty, if the chain splits addresses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parts: Option<serde_json::Map<String, serde_json::Value>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StepTrace {
    pub standardizer: &'static str,
    pub output: String,
    pub status: Status,
}

impl Chain {
    pub fn compile(settings: &ChainSettings) -> Result<Chain> {
        Ok(Chain { steps: settings.active().map(|step| step.build()).collect::<Result<_>>()? })
    }

    /// Runs the chain on one value and shows its work.
    pub fn trace(&mut self, input: &str) -> Trace {
        let (scratch, mut steps, mut parts) = (Bump::new(), Vec::new(), Parts::default());
        let names: Vec<_> = self.steps.iter().map(Standardizer::name).collect();
        let output = self.run(input, &scratch, Some(&mut parts), |at, output, status| {
            steps.push(StepTrace { standardizer: names[at], output: output.to_owned(), status });
        });
        let status = match steps.iter().any(|step| step.status == Status::Kept) {
            _ if output != input => Status::Changed,
            true => Status::Kept,
            false => Status::Unchanged,
        };
        let filled = ADDRESS_PARTS.iter().zip(parts).filter(|(_, part)| !part.is_empty());
        let parts = self.steps.iter().any(Standardizer::has_parts);
        let parts = parts.then(|| filled.map(|(&name, part)| (name.to_owned(), part.into())).collect());
        Trace { input: input.to_owned(), output: output.to_owned(), status, steps, parts }
    }

    #[inline]
    fn run<'a>(
        &mut self,
        mut text: &'a str,
        scratch: &'a Bump,
        mut parts: Option<&mut Parts<'a>>,
        mut after_step: impl FnMut(usize, &str, Status),
    ) -> &'a str {
        if Cell::text(text).trimmed().is_empty() {
            return text;
        }
        for (at, step) in self.steps.iter_mut().enumerate() {
            let status;
            match &mut parts {
                Some(parts) if step.has_parts() => (text, status, **parts) = step.apply_with_parts(text, scratch),
                _ => (text, status) = step.apply(text, scratch),
            }
            after_step(at, text, status);
        }
        text
    }
}

/// The names of the columns that `address` adds to `column`.
pub(super) fn part_names(column: &str) -> impl Iterator<Item = String> {
    ADDRESS_PARTS.iter().map(move |part| format!("{column}.{part}"))
}

/// A chain bound to a file's column.
#[derive(Clone, Debug)]
pub(super) struct ColumnChain {
    chain: Chain,
    pub column: usize,
    /// The columns for the parts of an address. Empty for other chains.
    parts: Range<usize>,
    /// Where this chain's steps start in the tally.
    first_step: usize,
}

impl ColumnChain {
    /// Binds every chain, adding address parts to `columns` and a blank tally for each step to `tallies`.
    pub fn compile_all(
        settings: &StandardizeSettings,
        columns: &mut Columns,
        tallies: &mut Vec<StepQuality>,
    ) -> Result<Vec<ColumnChain>> {
        let mut chains: Vec<ColumnChain> = Vec::new();
        for (name, settings) in &settings.chains {
            let column = columns.require(name, "standardize")?;
            let chain = Chain::compile(settings)?;
            if chain.steps.is_empty() {
                continue;
            }
            if chains.iter().any(|other| other.column == column) {
                let message = format!("standardize: column {} is spelled in two ways", quoted(name));
                return Err(Error::config(message).with_help("spell it one way, so that its steps have an order"));
            }
            let first_part = columns.names().len();
            for part in part_names(name).filter(|_| settings.has_parts()) {
                if columns.position(&part)?.is_some() {
                    let message = format!("standardize: `address` adds the column {}, which exists", quoted(&part));
                    return Err(Error::config(message).with_help("rename that column, or use `address_line`"));
                }
                columns.push(part);
            }
            let first_step = tallies.len();
            tallies.extend(chain.steps.iter().zip(settings.active()).map(|(step, settings)| StepQuality {
                column: columns.names()[column].clone(),
                standardizer: step.name().to_owned(),
                changed: 0,
                unchanged: 0,
                kept: 0,
                metadata: settings.metadata.clone(),
            }));
            chains.push(ColumnChain { chain, column, parts: first_part..columns.names().len(), first_step });
        }
        Ok(chains)
    }

    /// Standardizes the column's cell, and says whether that changed it.
    pub fn apply<'a>(&mut self, cells: &mut [Cell<'a>], scratch: &'a Bump, tallies: &mut [StepQuality]) -> bool {
        let tallies = &mut tallies[self.first_step..];
        let count = |at: usize, _: &str, status| match status {
            Status::Changed => tallies[at].changed += 1,
            Status::Unchanged => tallies[at].unchanged += 1,
            Status::Kept => tallies[at].kept += 1,
        };
        let input = cells[self.column];
        let output = if self.parts.is_empty() {
            self.chain.run(input.text, scratch, None, count)
        } else {
            let mut parts = Parts::default();
            let output = self.chain.run(input.text, scratch, Some(&mut parts), count);
            cells[self.parts.clone()].copy_from_slice(&parts.map(Cell::text));
            output
        };
        cells[self.column] = number::rewritten(input, output);
        output != input.text
    }
}
