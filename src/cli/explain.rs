//! `tieout explain`.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tieout::explain::{self, Exception, Explanation, Field};
use tieout::{Error, ErrorKind};

use super::globals::TextOrJson;
use super::output::Output;
use super::{Globals, Outcome, terminal};

/// Sum up a result in json, json-stream or ndjson, and show its first exceptions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout explain result.json --top 20 --format text")]
pub struct Args {
    /// The result; - is standard input
    file: PathBuf,
    /// How many exceptions to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// The explanation's format [default: text on a terminal, else json]
    #[arg(long)]
    format: Option<TextOrJson>,
}

pub fn run(args: Args, globals: &Globals) -> Outcome {
    let explanation = if args.file == Path::new("-") {
        explain::explain(std::io::stdin().lock(), args.top)
    } else {
        let unreadable = |cause| Error::new(ErrorKind::InputUnreadable, format!("cannot read the file: {cause}"));
        File::open(&args.file).map_err(unreadable).and_then(|file| explain::explain(file, args.top))
    };
    let explanation = explanation.map_err(|error| error.in_file(&args.file))?;
    let mut out = Output::stdout()?;
    let is_json = TextOrJson::is_json_for(args.format, globals, &out);
    Ok(if is_json { out.put_json(&explanation) } else { out.put(as_text(&explanation)) }?)
}

fn as_text(explanation: &Explanation) -> String {
    let summary: Value = serde_json::from_str(explanation.summary.get()).unwrap_or_default();
    let rows = |key: &str| terminal::grouped(summary[key].as_u64().unwrap_or(0));
    let mut text = format!("{} rows on the left, {} on the right\n\n", rows("total_left"), rows("total_right"));
    let found = explanation.findings.iter().filter(|finding| finding.count > 0);
    let counts: Vec<_> =
        found.map(|finding| vec![finding.category.to_owned(), terminal::grouped(finding.count)]).collect();
    text += &terminal::aligned(&counts, 1);

    let (shown, total) = (explanation.top_exceptions.len(), terminal::grouped(explanation.exceptions_total));
    text += &match (shown, explanation.truncated) {
        (0, false) => "\nNo exceptions.\n".to_owned(),
        (0, true) => format!("\nExceptions: {total}, none of them listed.\n"),
        // A result does not say where the decimal mark stood in a source with its own multiplier.
        _ => format!("\nExceptions, {shown} of {total}, with amounts in minor units:\n\n"),
    };
    if shown > 0 {
        let header = ["TYPE", "ROW", "DATE", "REFERENCE", "NAME", "NOTE", "AMOUNT"].map(str::to_owned).to_vec();
        let table: Vec<_> = [header].into_iter().chain(explanation.top_exceptions.iter().map(line_of)).collect();
        text += &terminal::aligned(&table, 6);
    }
    text
}

/// An exception by its first row, and what else it has to say.
fn line_of(exception: &Exception) -> Vec<String> {
    let json = |key: &str| match exception.data.get(key) {
        Some(Field::Json(value)) => Some(value),
        _ => None,
    };
    let lists = || ["transactions", "lefts", "left_rows", "rights"].into_iter().filter_map(|key| json(key)?.as_array());
    let row = json("left").or(json("transaction")).or_else(|| lists().next()?.first());
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let of_row = |key: &str| row.map_or_else(|| json(key), |row| row.get(key)).map(plain).unwrap_or_default();

    let mut notes = Vec::new();
    notes.extend(json("right").map(|right| format!("with {}", plain(&right["id"]))));
    let listed = lists().map(Vec::len).sum::<usize>() as u64 + u64::from(json("left").is_some());
    let rows = listed + json("rows_omitted").and_then(Value::as_u64).unwrap_or(0);
    notes.extend((rows > 1).then(|| format!("{rows} rows")));
    if let Some(Field::Money(gap)) = exception.data.get("diff_minor") {
        notes.push(format!("off by {gap}"));
    }
    notes.extend(json("days_diff").map(|days| format!("{days} days apart")));
    notes.extend(json("check").map(|check| format!("{} off by {}", plain(&check["field"]), check["diff_minor"])));
    notes.extend(json("reason").map(plain));

    let day = of_row("date").chars().take(10).collect();
    let name = of_row("name").chars().take(32).collect();
    let amount = format!("{} {}", of_row("amount"), of_row("currency")).trim_end().to_owned();
    vec![exception.kind.to_owned(), of_row("id"), day, of_row("reference"), name, notes.join(", "), amount]
}
