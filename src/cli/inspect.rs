//! `tieout inspect`.

use std::path::PathBuf;

use tieout::infer::{self, Column, Marks, Profile, ProfileOptions, UnknownFile};
use tieout::spill::{Resources, Workspace};

use super::globals::TextOrJson;
use super::output::Output;
use super::resources::ResourceArgs;
use super::{Outcome, terminal};

/// Show a file's columns, their types and how they are written, without a config
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout inspect bank.csv --format text")]
pub struct Args {
    /// The file; - is standard input
    file: PathBuf,
    /// The profile's format [default: text on a terminal, else json]
    #[arg(long)]
    format: Option<TextOrJson>,
    /// Read every row, and not just the first thousand
    #[arg(long)]
    full: bool,
    /// How many values of each column to show
    #[arg(long, value_name = "N", default_value_t = 3)]
    sample_values: usize,
    /// A workbook's sheet [default: the first]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The file's encoding, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args, globals: &super::Globals) -> Outcome {
    let workspace = Workspace::new(&args.resources.over(Resources::default()))?;
    let file = UnknownFile { path: args.file, encoding: args.encoding, sheet: args.sheet };
    let options = ProfileOptions { is_full: args.full, sample_values: args.sample_values };
    let profile = infer::inspect(&file, options, &workspace);
    let profile = profile.map_err(|error| super::infer::advise_flag(error, "--encoding"))?;
    let mut out = Output::stdout()?;
    let is_json = TextOrJson::is_json_for(args.format, globals, &out);
    Ok(if is_json { out.put_json(&profile) } else { out.put(as_text(&profile)) }?)
}

fn as_text(profile: &Profile) -> String {
    let delimiter = profile.delimiter.map(|mark| format!(", delimiter {mark:?}")).unwrap_or_default();
    let header = match profile.header_line {
        Some(line) => format!(", header on line {line}"),
        None if profile.format == "json" => String::new(),
        None => ", no header".to_owned(),
    };
    let rows = terminal::grouped(profile.scan.rows_scanned);
    let rows =
        if profile.scan.truncated { format!("the first {rows} rows (--full reads all)") } else { rows + " rows" };
    let mut table = vec![["COLUMN", "TYPE", "BLANK", "WRITTEN AS", "VALUES"].map(str::to_owned).to_vec()];
    for column in &profile.columns {
        let short = |value: &String| value.chars().take(32).collect::<String>();
        let values = column.sample_values.iter().map(short).collect::<Vec<_>>().join(" | ");
        table.push(vec![column.name.clone(), type_of(column), column.null_count.to_string(), spelling(column), values]);
    }
    let title = terminal::printable(&format!("{}: {}{delimiter}{header}, {rows}", profile.file, profile.format));
    format!("{title}\n\n{}", terminal::aligned(&table, usize::MAX))
}

fn type_of(column: &Column) -> String {
    match column.candidates[..] {
        [best, next, ..] if best.confidence == next.confidence => format!("{} or {}", best.name, next.name),
        [best, ..] if best.confidence < 1.0 => format!("{} ({:.0}%)", best.name, best.confidence * 100.0),
        _ => column.inferred_type.to_owned(),
    }
}

fn spelling(column: &Column) -> String {
    let example =
        |marks: &Marks| format!("1{}234{}56", marks.thousands.map(String::from).unwrap_or_default(), marks.decimal);
    let layouts = column.date_layout.iter().chain(&column.possible_date_layouts).cloned();
    let marks = column.amount_format.iter().chain(&column.possible_amount_formats).map(example);
    layouts.chain(marks).collect::<Vec<_>>().join(" or ")
}
