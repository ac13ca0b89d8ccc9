//! The largest items of a list, in bounded memory. An item is one line, or the lines of a group.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::markup::{classes, push_cells, table_head};
use crate::report::view::{Column, Value, counted};

const LIST_LINES_MAX: usize = 1000;
const LIST_BYTES_MAX: usize = 2 << 20;
const ITEM_LINES_MAX: usize = 50;
const ITEM_BYTES_MAX: usize = LIST_BYTES_MAX / 8;

pub(crate) struct Largest {
    columns: Vec<Column>,
    classes: Vec<String>,
    /// By falling size, and then in the order of their coming.
    kept: BTreeMap<(Reverse<u128>, u64), Item>,
    kept_lines: usize,
    kept_bytes: usize,
    /// The size of the largest item that was left out.
    floor: Option<u128>,
    open: Item,
    item_count: u64,
}

#[derive(Default)]
struct Item {
    html: String,
    lines: usize,
    hidden_lines: u64,
}

impl Largest {
    pub fn new(columns: Vec<Column>) -> Largest {
        let (classes, (kept, open)) = (classes(&columns), Default::default());
        Largest { columns, classes, kept, kept_lines: 0, kept_bytes: 0, floor: None, open, item_count: 0 }
    }

    /// Whether an item of this size could be listed. If not, its lines need not be pushed.
    pub fn wants(&self, size: u128) -> bool {
        self.floor.is_none_or(|floor| size > floor)
    }

    pub fn push_line<'a>(&mut self, values: impl IntoIterator<Item = Value<'a>>) {
        if self.open.lines == ITEM_LINES_MAX || self.open.html.len() > ITEM_BYTES_MAX {
            self.open.hidden_lines += 1;
            return;
        }
        self.open.html += "<tr>";
        push_cells(&mut self.open.html, &self.classes, values);
        self.open.html += "</tr>";
        self.open.lines += 1;
    }

    pub fn end_item(&mut self, size: u128) {
        let item = std::mem::take(&mut self.open);
        self.item_count += 1;
        if !self.wants(size) {
            return;
        }
        (self.kept_lines, self.kept_bytes) = (self.kept_lines + item.lines, self.kept_bytes + item.html.len());
        self.kept.insert((Reverse(size), self.item_count), item);
        while self.kept_lines > LIST_LINES_MAX || self.kept_bytes > LIST_BYTES_MAX {
            let ((Reverse(size), _), item) = self.kept.pop_last().expect("what is counted is kept");
            (self.kept_lines, self.kept_bytes) = (self.kept_lines - item.lines, self.kept_bytes - item.html.len());
            self.floor = Some(size);
        }
    }

    pub(super) fn item_count(&self) -> u64 {
        self.item_count
    }

    pub(super) fn kept_count(&self) -> u64 {
        self.kept.len() as u64
    }

    /// The table, a piece at a time. Each item is a `tbody`, so that searching and sorting keep it whole.
    pub(super) fn into_pieces(self) -> impl Iterator<Item = String> {
        let span = self.columns.len();
        let items = self.kept.into_values().map(move |Item { html, hidden_lines, .. }| match hidden_lines {
            0 => format!("<tbody>{html}</tbody>\n"),
            _ => {
                let more = counted(hidden_lines, "more line");
                format!("<tbody>{html}<tr class=\"more\"><td colspan=\"{span}\">and {more}</td></tr></tbody>\n")
            }
        });
        let head = format!("<div class=\"scroll\"><table>{}", table_head(&self.columns, true));
        [head].into_iter().chain(items).chain(["</table></div>".to_owned()])
    }
}
