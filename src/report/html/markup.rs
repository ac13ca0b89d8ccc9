//! Escaped text and tables. All text from an input or a config reaches a page through [`escaped`].

use crate::report::escape::push_terminal_text;
use crate::report::view::{Column, Content, Value};

/// A page shows no more of one cell. The other formats have all of it.
const CELL_CHARS_MAX: usize = 300;

/// Text for an element or a quoted attribute. Control characters are spelled out, since a browser would hide them.
pub(super) fn escaped(text: &str) -> String {
    let mut visible = Vec::new();
    push_terminal_text(&mut visible, text);
    quick_xml::escape::escape(String::from_utf8_lossy(&visible)).into_owned()
}

/// As [`escaped`], but cut short with an ellipsis.
pub(super) fn clipped(text: &str, chars_max: usize) -> String {
    match text.char_indices().nth(chars_max) {
        Some((end, _)) => escaped(&text[..end]) + "…",
        None => escaped(text),
    }
}

/// The classes of each column's cells.
pub(super) fn classes(columns: &[Column]) -> Vec<String> {
    let of_column = |(at, column): (usize, &Column)| {
        let content = match column.content {
            Content::Short => "short",
            Content::Text => "text",
            Content::Number => "number",
        };
        let starts_side = at > 0 && columns[at - 1].group != column.group;
        format!("{content}{}{}", if column.is_marked { " marked" } else { "" }, if starts_side { " side" } else { "" })
    };
    columns.iter().enumerate().map(of_column).collect()
}

pub(super) fn table_head(columns: &[Column], is_sortable: bool) -> String {
    let mut html = String::from("<thead>");
    if columns.iter().any(|column| !column.group.is_empty()) {
        html += "<tr class=\"sides\">";
        for side in columns.chunk_by(|a, b| a.group == b.group) {
            html += &format!("<th colspan=\"{}\">{}</th>", side.len(), clipped(&side[0].group, 80));
        }
        html += "</tr>";
    }
    html += "<tr>";
    let (open, close) = if is_sortable { ("<button>", "</button>") } else { ("", "") };
    for (column, class) in columns.iter().zip(classes(columns)) {
        html += &format!("<th scope=\"col\" class=\"{class}\">{open}{}{close}</th>", clipped(&column.title, 80));
    }
    html + "</tr></thead>\n"
}

pub(super) fn push_cells<'a>(html: &mut String, classes: &[String], values: impl IntoIterator<Item = Value<'a>>) {
    for (value, class) in values.into_iter().zip(classes) {
        html.extend(["<td class=\"", class, "\">", &clipped(&value.shown(), CELL_CHARS_MAX), "</td>"]);
    }
}
