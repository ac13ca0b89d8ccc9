//! The progress bar. A run that ends before the first look never draws it.

use indicatif::{ProgressBar, ProgressStyle};
use tieout::progress::Stage;

use crate::cli::terminal::{grouped, printable};

#[derive(Default)]
pub struct Bar(Option<ProgressBar>);

impl Bar {
    pub fn update(&mut self, stages: &[Stage]) {
        let Some(stage) = stages.last() else { return };
        let seconds = stage.started.elapsed().as_secs_f64();
        let mut figures = match stage.rows {
            0 => format!("{seconds:.0} s"),
            rows => format!("{} rows, {} rows/s", grouped(rows), grouped((rows as f64 / seconds) as u64)),
        };
        if let Some(left) = super::log::seconds_left(stage, seconds) {
            figures += &format!(", {} s left", left.ceil());
        }
        let template = if stage.total == 0 { "{prefix} {spinner} {msg}" } else { "{prefix} [{wide_bar}] {msg}" };
        let style = ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ");
        let bar = self.0.get_or_insert_with(ProgressBar::no_length);
        bar.set_style(style);
        bar.update(|state| {
            state.set_len(stage.total);
            state.set_pos(stage.done);
        });
        bar.set_prefix(printable(&label(stage)));
        bar.set_message(figures);
    }

    /// Takes it off the screen until the next update.
    pub fn clear(&mut self) {
        self.0.take().inspect(|bar| bar.finish_and_clear());
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.clear();
    }
}

fn label(stage: &Stage) -> String {
    let doing = match stage.name {
        "parse" => "reading",
        "right_index" => "indexing",
        "left_match" => "matching",
        "finalization" => "writing",
        other => &other.replace('_', " "),
    };
    stage.source.as_ref().map_or_else(|| doing.to_owned(), |source| format!("{doing} {source}"))
}
