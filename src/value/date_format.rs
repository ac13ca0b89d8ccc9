//! How a source writes dates: its layouts and its zone, and advice when they do not fit.

use std::sync::LazyLock;

use super::date_layout::{Field, Item, compile_go, compile_percent, count_of, repeated_part};
use super::date_scan::Layout;
use super::{Cell, CellKind, Cells, Date, DateError, Zone};
use crate::error::{Error, Result, quoted};

const LAYOUT_HELP: &str =
    r#"write how the file would show 2 January 2006, 15:04:05, such as "02/01/2006", or a pattern such as "%d/%m/%Y""#;

const COMMON_DAYS: [&str; 23] = [
    "2006-01-02",
    "02.01.2006",
    "02/01/2006",
    "01/02/2006",
    "2006/01/02",
    "02-01-2006",
    "01-02-2006",
    "2006.01.02",
    "2006.01.02.",
    "2006. 01. 02.",
    "20060102",
    "02-Jan-2006",
    "02 Jan 2006",
    "02Jan2006",
    "02/Jan/2006",
    "Jan 2, 2006",
    "Jan 2 2006",
    "Mon, 02 Jan 2006",
    "02.01.06",
    "02/01/06",
    "01/02/06",
    "02-Jan-06",
    "02 Jan 06",
];

const COMMON_TIMES: [&str; 12] = [
    "",
    " 15:04:05",
    " 15:04",
    "T15:04:05",
    "T15:04",
    "T15:04:05Z07:00",
    " 15:04:05Z07:00",
    " 15:04:05 -0700",
    " 15:04:05 MST",
    " 3:04:05 PM",
    " 3:04 PM",
    ", 15:04",
];

static COMMON: LazyLock<Vec<DateFormat>> = LazyLock::new(|| {
    let layouts = COMMON_TIMES.iter().flat_map(|time| COMMON_DAYS.iter().map(move |day| format!("{day}{time}")));
    layouts.filter_map(|layout| DateFormat::new(&[layout], None).ok()).collect()
});

/// The two shapes of a [`CellKind::Date`].
static BY_VALUE: LazyLock<[Layout; 2]> =
    LazyLock::new(|| ["2006-01-02", "2006-01-02T15:04:05.9"].map(|layout| Layout::new(compile_go(layout))));

/// The layouts in common use, one to a format and with no zone. More than one may fit a cell: `02/03/2026` fits two.
pub fn common_layouts() -> &'static [DateFormat] {
    &COMMON
}

/// Layouts to try in order, and the zone in which days are counted.
#[derive(Clone, Debug)]
pub struct DateFormat {
    written: Vec<String>,
    pub(super) first: Layout,
    others: Vec<Layout>,
    zone: Option<Zone>,
}

impl DateFormat {
    /// Each layout is a Go layout or, if it holds a `%`, a pattern. With no zone, a date keeps its own offset.
    pub fn new(layouts: &[impl AsRef<str>], zone: Option<Zone>) -> Result<DateFormat> {
        let written: Vec<String> = layouts.iter().map(|layout| layout.as_ref().to_owned()).collect();
        let mut compiled = written.iter().map(|layout| compile(layout.trim()));
        let first =
            compiled.next().ok_or_else(|| Error::config("no date layout is given").with_help(LAYOUT_HELP))??;
        Ok(DateFormat { first, others: compiled.collect::<Result<_>>()?, written, zone })
    }

    /// The layouts as they were given.
    pub fn layouts(&self) -> &[String] {
        &self.written
    }

    pub fn zone(&self) -> Option<&Zone> {
        self.zone.as_ref()
    }

    /// Reads a cell. A date cell is read by value, whatever the layouts are.
    pub fn read(&self, cell: Cell<'_>) -> Result<Date, DateError> {
        read_cell(cell, [&self.first].into_iter().chain(&self.others), self.zone())
    }

    /// The first layout's short cut alone: `None` means only that [`DateFormat::read`] must decide.
    #[inline(always)]
    pub(crate) fn read_fixed(&self, cell: Cell<'_>) -> Option<Date> {
        if cell.kind == CellKind::Date { None } else { self.first.read_fixed(cell.text.as_bytes(), self.zone()) }
    }

    /// The short cut for a column. It returns the positions of the cells that [`DateFormat::read`] must decide.
    #[inline(always)]
    pub(crate) fn read_column(&self, cells: Cells, dates: &mut [Date]) -> Vec<usize> {
        match &self.first.head {
            Some(head) => head.read_column(cells, self.zone(), dates),
            None => (0..cells.len()).collect(),
        }
    }

    /// The message for a cell that could not be read, with the layouts that would fit it.
    #[cold]
    pub fn explain(&self, error: DateError, cell: Cell<'_>) -> Error {
        let text = quoted(cell.trimmed());
        let layouts = self.written.iter().map(|layout| quoted(layout)).collect::<Vec<_>>().join(" or ");
        let message = match error {
            DateError::Empty => return Error::bad_row("the date is empty").with_help("fill the cell"),
            DateError::ZoneName => {
                let zone = self.zone().map_or("UTC", Zone::name);
                return Error::bad_row(format!("the date {text} has a zone abbreviation that {zone} does not use"))
                    .with_help("set tz to the zone in which the file was written");
            }
            DateError::Shape => format!("{text} is not a date in the layout {layouts}"),
            DateError::Impossible => {
                format!("{text} is not a date in the layout {layouts}: there is no such day or time")
            }
        };
        let fitting = common_layouts().iter().filter(|format| format.read(Cell::text(cell.text)).is_ok());
        let fitting: Vec<String> = fitting.map(|format| quoted(&format.written[0])).collect();
        Error::bad_row(message).with_help(match fitting.is_empty() {
            true if is_day_serial(cell.trimmed()) => {
                "this looks like a spreadsheet's count of days; format the column as dates and save it again".to_owned()
            }
            true => "correct the cell, or date_layout".to_owned(),
            false => format!("if the whole file is written so, set date_layout: {}", fitting.join(" or ")),
        })
    }
}

/// Whether the text is a number that a spreadsheet would show as a day from 1954 to 2119.
fn is_day_serial(text: &str) -> bool {
    let days = text.split(['.', ',']).next().and_then(|days| days.parse::<u32>().ok());
    days.is_some_and(|days| (20_000..80_000).contains(&days))
}

/// Tries `layouts` in order, unless the cell is a date already.
pub(super) fn read_cell<'a>(
    cell: Cell<'_>,
    layouts: impl IntoIterator<Item = &'a Layout>,
    zone: Option<&Zone>,
) -> Result<Date, DateError> {
    let text = cell.trimmed().as_bytes();
    let mut error = DateError::Empty;
    if cell.kind == CellKind::Date {
        return BY_VALUE[usize::from(text.contains(&b'T'))].read(text, zone);
    }
    for layout in layouts.into_iter().take_while(|_| !text.is_empty()) {
        match layout.read(text, zone) {
            Ok(date) => return Ok(date),
            Err(other) => error = error.max(other),
        }
    }
    Err(error)
}

fn compile(layout: &str) -> Result<Layout> {
    let mut items = if layout.contains('%') { compile_percent(layout)? } else { compile_go(layout) };
    let fault = if let Some(part) = repeated_part(&items) {
        format!("names the {part} twice")
    } else if count_of(&items, &[Field::Year, Field::ShortYear]) == 0 {
        "names no year".to_owned()
    } else if count_of(&items, &[Field::Month, Field::DayOfYear]) == 0 {
        "names no month".to_owned()
    } else {
        allow_fraction_after_seconds(&mut items);
        return Ok(Layout::new(items));
    };
    Err(Error::config(format!("the date layout {} {fault}", quoted(layout))).with_help(LAYOUT_HELP))
}

fn allow_fraction_after_seconds(items: &mut Vec<Item>) {
    let Some(at) = items.iter().position(|item| matches!(item, Item::Number { field: Field::Second, .. })) else {
        return;
    };
    match items[at + 1..] {
        // Exports that print fractions often leave out a zero one.
        [Item::Byte(b'.' | b','), Item::BareFraction { .. }, ..] => {
            drop(items.splice(at + 1..at + 3, [Item::OptionalFraction]))
        }
        [Item::Fraction { .. } | Item::OptionalFraction | Item::Byte(b'.' | b','), ..] => {}
        _ => items.insert(at + 1, Item::OptionalFraction),
    }
}
