//! One self-contained page. Its lists are written first and wait in a spool, because the charts above them come from
//! the same single reading of the result.

use std::io::Write;

use super::chart::{self, StackChart};
use super::largest::Largest;
use super::markup::{classes, clipped, escaped, push_cells, table_head};
use crate::error::Result;
use crate::report::format::send;
use crate::report::view::{Overview, Panel, Value};
use crate::spill::{Spool, Workspace};

/// Forbids the browser to fetch anything.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

const SEARCH: &str = "<div class=\"search\"><h2>Exceptions</h2><output id=\"found\"></output>\
    <input id=\"search\" type=\"search\" placeholder=\"Search the listed rows\" \
    aria-label=\"Search the listed rows\"></div>\n";
const SIGNATURES: &str =
    "<div class=\"signatures\"><span>Prepared by</span><span>Reviewed by</span><span>Date</span></div>\n";

pub(crate) struct Page<'w> {
    lists: Spool<'w>,
}

impl<'w> Page<'w> {
    pub fn new(workspace: &'w Workspace) -> Page<'w> {
        Page { lists: workspace.spool() }
    }

    /// `choice` says which items stand for a list that is too long: "The largest" or "The first".
    pub fn add_list(&mut self, title: &str, list: Largest, choice: &str) -> Result<()> {
        let (all, kept) = (list.item_count(), list.kept_count());
        if all == 0 {
            return Ok(());
        }
        let shown = |count| Value::count(count).shown().into_owned();
        let mut head =
            format!("<section class=\"card list\"><h3>{} <small>{}</small></h3>", clipped(title, 120), shown(all));
        if kept < all {
            head += &format!(
                "<p class=\"note cut\">{choice} {} are listed, and {} left out. The other formats list them all.</p>",
                shown(kept),
                shown(all - kept),
            );
        }
        let mut pieces = [head].into_iter().chain(list.into_pieces()).chain(["</section>\n".to_owned()]);
        pieces.try_for_each(|piece| self.lists.push(0, piece.as_bytes()))
    }

    pub fn write(self, overview: &Overview, charts: &[StackChart], out: &mut dyn Write) -> Result<()> {
        let mut html = top(overview);
        html += "<div class=\"charts\">\n";
        html.extend(overview.tallies.iter().filter(|tally| !tally.counts.is_empty()).map(chart::bars));
        html.extend(charts.iter().map(chart::stacks));
        html += "</div>\n";
        html += &panel(&overview.proof);
        if self.lists.records() > 0 {
            html += SEARCH;
        }
        send(out, html.as_bytes())?;
        self.lists.for_each(|_, piece| send(out, piece))?;
        let panels: String = overview.panels.iter().map(panel).collect();
        let footer = concat!("<footer>tieout ", env!("CARGO_PKG_VERSION"), "</footer>");
        send(
            out,
            format!("{panels}{SIGNATURES}{footer}</main>\n<script>\n{SCRIPT}</script></body></html>\n").as_bytes(),
        )
    }
}

/// From the start of the file to the tiles.
fn top(overview: &Overview) -> String {
    let [title, subtitle, verdict, detail] =
        [&overview.title, &overview.subtitle, &overview.verdict, &overview.detail].map(|text| escaped(text));
    let (class, sign) = if overview.is_clean { ("clean", "✓") } else { ("unclean", "!") };
    let mut html = format!(
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"><link rel=\"icon\" href=\"data:,\">\n\
         <title>{title}: {verdict}</title>\n<style>\n{STYLE}</style></head>\n<body><main>\n\
         <header><h1>{title}</h1><p>{subtitle}</p></header>\n\
         <div class=\"verdict {class}\"><b aria-hidden=\"true\">{sign}</b>\
         <div><h2>{verdict}</h2><p>{detail}</p></div></div>\n\
         <dl class=\"tiles\">"
    );
    for tile in &overview.tiles {
        let (label, value, unit) = (clipped(&tile.label, 60), escaped(&tile.value.shown()), clipped(&tile.unit, 20));
        html += &format!("<div class=\"card\"><dt>{label}</dt><dd>{value} <small>{unit}</small></dd></div>");
    }
    html + "</dl>\n"
}

fn panel(panel: &Panel) -> String {
    let (title, note, head) = (panel.title, escaped(&panel.note), table_head(&panel.columns, false));
    let mut html = format!(
        "<section class=\"card panel\"><h2>{title}</h2><p class=\"note\">{note}</p><div class=\"scroll\"><table>{head}"
    );
    let classes = classes(&panel.columns);
    for line in &panel.lines {
        html += if line.is_total { "<tbody><tr class=\"total\">" } else { "<tbody><tr>" };
        push_cells(&mut html, &classes, line.values.iter().cloned());
        html += "</tr></tbody>\n";
    }
    html + "</table></div></section>\n"
}
