//! `tieout rules list`.

use serde_json::{Value, json};
use tieout::rules::standardize::{OptionInfo, STANDARDIZERS, StandardizerInfo};

use super::globals::TextOrJson;
use super::output::Output;
use super::{Globals, Outcome, terminal};

/// List the standardizers and their options
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout rules list --format json")]
pub struct Args {
    /// How to print the list [default: text]
    #[arg(long)]
    format: Option<TextOrJson>,
}

pub fn run(args: Args, globals: &Globals) -> Outcome {
    let mut out = Output::stdout()?;
    if TextOrJson::is_json(args.format, globals) {
        return Ok(out.put_json(&STANDARDIZERS.iter().map(as_json).collect::<Value>())?);
    }
    let mut rows = Vec::new();
    for standardizer in STANDARDIZERS {
        rows.push(vec![standardizer.name.to_owned(), standardizer.description.to_owned()]);
        for OptionInfo { name, description, required, default } in standardizer.options {
            let unset =
                if *required { "required".to_owned() } else { format!("default: {}", default.unwrap_or("none")) };
            rows.push(vec![format!("  {name}"), format!("  {description} ({unset})")]);
        }
    }
    Ok(out.put(terminal::aligned(&rows, usize::MAX))?)
}

fn as_json(standardizer: &StandardizerInfo) -> Value {
    let option = |OptionInfo { name, description, required, default }: &OptionInfo| json!({"name": name, "description": description, "required": required, "default": default});
    let options: Value = standardizer.options.iter().map(option).collect();
    json!({"name": standardizer.name, "description": standardizer.description, "options": options})
}
