//! Reconciles the month-end example through the library, and prints the rows that found no partner.

use std::path::Path;

use tieout::{Books, Config, Kind, ResultMode, Workspace};

fn main() -> tieout::Result<()> {
    let config = Config::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/month-end/tieout.yaml"))?;
    let workspace = Workspace::new(&config.resources())?;
    let books = Books::open(&config.pair(None)?, &workspace)?;
    let (heading, mut events) = books.reconcile(ResultMode::ExceptionsOnly)?.into_events(false)?;

    println!("{} of {} bank rows matched", heading.summary.matched, heading.summary.total_left);
    for kind in [Kind::UnmatchedLeft, Kind::UnmatchedRight] {
        events.for_each(kind, |event| {
            let (row, transaction) = (event.row, &event.row.transaction);
            println!(
                "only in {}, line {}: {:?}, {} in minor units",
                row.name.source, row.line, transaction.name, transaction.amount
            );
            Ok(())
        })?;
    }
    books.check_unchanged()
}
