//! `tieout completions` and `tieout man`, both generated from the definition of the command line.

use clap::{Command, CommandFactory};
use tieout::Error;

use super::output::Output;
use super::{Cli, Outcome};

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout completions bash > ~/.local/share/bash-completion/completions/tieout")]
pub struct CompletionsArgs {
    /// The shell to write it for
    shell: clap_complete::Shell,
}

/// Print the manual page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout man > tieout.1 && man ./tieout.1")]
pub struct ManArgs {}

pub fn completions(args: CompletionsArgs) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "tieout", &mut script);
    Ok(Output::stdout()?.put(script)?)
}

/// One page: the program, then a section for each command.
pub fn man(_: ManArgs) -> Outcome {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    let mut render = || {
        let top = clap_mangen::Man::new(command.clone());
        top.render_title(&mut page)?;
        top.render_name_section(&mut page)?;
        top.render_synopsis_section(&mut page)?;
        top.render_options_section(&mut page)?;
        render_examples(&command, ".SH", &mut page);
        command.get_subcommands().try_for_each(|command| render_command(command, &mut page))
    };
    render().map_err(|cause| Error::io("write the manual page", cause))?;
    Ok(Output::stdout()?.put(page)?)
}

fn render_command(command: &Command, page: &mut Vec<u8>) -> std::io::Result<()> {
    if command.has_subcommands() {
        return command.get_subcommands().try_for_each(|command| render_command(command, page));
    }
    // The global options stand once, at the top.
    let man =
        clap_mangen::Man::new(command.clone().mut_args(|arg| if arg.is_global_set() { arg.hide(true) } else { arg }));
    let mut sections = Vec::new();
    man.render_synopsis_section(&mut sections)?;
    man.render_description_section(&mut sections)?;
    man.render_options_section(&mut sections)?;
    page.extend(format!(".SH \"{}\"\n", command.get_bin_name().unwrap_or_default().to_uppercase()).bytes());
    page.extend(String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ").bytes());
    render_examples(command, ".SS", page);
    Ok(())
}

/// Unfilled, so that each command stays on its line.
fn render_examples(command: &Command, heading: &str, page: &mut Vec<u8>) {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let lines = text.lines().skip_while(|line| line.starts_with("Example"));
    let lines: String = lines.map(|line| format!("\\&{}\n", line.replace('\\', "\\e").replace('-', "\\-"))).collect();
    page.extend(format!("{heading} EXAMPLES\n.nf\n{lines}.fi\n").bytes());
}
