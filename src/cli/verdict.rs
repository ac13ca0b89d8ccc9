//! `--fail-if-unmatched` and `--fail-if-exceptions`. They change the exit code, never the result.

use tieout::matching::kind::Kind;
use tieout::report::Reconciliation;
use tieout::{Error, ErrorKind};

use super::failure::Code;
use super::{Failure, Outcome};

#[derive(clap::Args)]
pub struct FailArgs {
    /// Exit with 3 if a row of either side is unmatched
    #[arg(long)]
    fail_if_unmatched: bool,
    /// Exit with 4 if there is an exception of any kind: what exceptions_only lists, or a rejected row
    #[arg(long)]
    fail_if_exceptions: bool,
}

impl FailArgs {
    pub fn verdict(&self, result: &Reconciliation) -> Outcome {
        let count = |kind: Kind| (kind.name(), result.count(kind));
        let unmatched = [Kind::UnmatchedLeft, Kind::UnmatchedRight].map(count);
        let failure = |code, what: &str, counts: &[(&str, u64)]| {
            let found = counts.iter().filter(|(_, count)| *count > 0);
            let listed: Vec<String> = found.clone().map(|(name, count)| format!("{name}={count}")).collect();
            let failure = Failure::new(code, Error::new(ErrorKind::Failed, format!("{what}: {}", listed.join(", "))));
            let failure =
                found.chain(&unmatched).fold(failure, |failure, (name, count)| failure.with_detail(name, count));
            (!listed.is_empty()).then_some(failure)
        };
        if self.fail_if_exceptions
            && let Some(failure) = failure(Code::ExceptionsFound, "exceptions found", &exceptions(result))
        {
            let summary = &result.heading.summary;
            let failure = failure.with_detail("amount_diff_count", summary.amount_diff_count);
            return Err(failure.with_detail("timing_diff_count", summary.timing_diff_count));
        }
        let failure = failure(Code::UnmatchedRows, "rows are unmatched", &unmatched);
        failure.filter(|_| self.fail_if_unmatched).map_or(Ok(()), Err)
    }
}

/// How many there are of each kind that someone has to look at.
pub fn exceptions(result: &Reconciliation) -> Vec<(&'static str, u64)> {
    let events = Kind::ALL.into_iter().filter(|kind| kind.is_exception()).map(|kind| (kind.name(), result.count(kind)));
    events.chain([("rejected", result.rejected_rows())]).collect()
}
