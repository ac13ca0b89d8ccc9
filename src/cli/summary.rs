//! The few lines that a person sees when a run ends: the proof, in major units.

use tieout::matching::summary::{Proof, Total};
use tieout::report::{self, Heading};

use super::terminal::{self, grouped};

/// A job with more sources and currencies than this has the rest in its result only.
const PROOFS_MAX: usize = 8;

pub fn note(heading: &Heading, exceptions: u64) {
    let proofs = &heading.summary.proof;
    let mut rows = vec![["", "", "rows", "amount"].map(str::to_owned).to_vec()];
    for proof in proofs.iter().take(PROOFS_MAX) {
        let mut title = Some(format!("{} {}", proof.source, proof.currency));
        for (label, total) in totals(proof).into_iter().filter(|(_, total)| total.rows > 0) {
            let amount = major(total.amount, heading.minor_units(&proof.currency));
            rows.push(vec![title.take().unwrap_or_default(), label.to_owned(), grouped(total.rows), amount]);
        }
    }
    terminal::note(terminal::aligned(&rows, 2).trim_end());
    if proofs.len() > PROOFS_MAX {
        terminal::note(format_args!("and {} more by source and currency", proofs.len() - PROOFS_MAX));
    }
    let pair = &heading.pair;
    match exceptions {
        0 => terminal::note_verdict(true, format_args!("{pair}: everything ties out")),
        1 => terminal::note_verdict(false, format_args!("{pair}: 1 exception to review")),
        _ => terminal::note_verdict(false, format_args!("{pair}: {} exceptions to review", grouped(exceptions))),
    }
}

fn totals(proof: &Proof) -> [(&'static str, Total); 9] {
    [
        ("read", proof.read),
        ("matched", proof.matched),
        ("differing", proof.differing),
        ("ambiguous", proof.ambiguous),
        ("offset", proof.offset),
        ("unmatched", proof.unmatched),
        ("dropped duplicates", proof.dropped_duplicates),
        ("filtered", proof.filtered),
        ("rejected", proof.rejected),
    ]
}

/// Exact. A scale that is no power of ten has no decimal form, so such an amount stays in minor units.
fn major(minor: i128, minor_units: i64) -> String {
    match minor_units.max(1).ilog10() {
        decimals if 10_i64.pow(decimals) == minor_units.max(1) => report::grouped(minor, decimals as usize),
        _ => format!("{} minor units", grouped(minor)),
    }
}

#[cfg(test)]
mod tests {
    use super::major;

    #[test]
    fn amounts_are_shown_exactly() {
        assert_eq!(major(-5, 100), "-0.05");
        assert_eq!(major(123_456_789, 100), "1,234,567.89");
        assert_eq!(major(100_000, 1), "100,000");
        assert_eq!(major(1_005, 1000), "1.005");
        assert_eq!(major(7, 5), "7 minor units");
    }
}
