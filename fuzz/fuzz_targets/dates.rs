//! Date layouts. A moment is written out in a layout and must be read as jiff's calendar and zones have it. Then the
//! layout and the text are damaged, and the short cuts must still agree with the general path.
#![no_main]

use std::sync::LazyLock;

use arbitrary::{Result, Unstructured};
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};
use libfuzzer_sys::fuzz_target;
use tieout::value::fuzzing::{date_column, date_in_general};
use tieout::value::{BATCH_ROWS, Cell, Date, DateError, DateFormat, Zone};

static ZONES: LazyLock<[(Zone, TimeZone); 6]> = LazyLock::new(|| {
    ["UTC", "Europe/Berlin", "America/Sao_Paulo", "Africa/Casablanca", "Australia/Lord_Howe", "Pacific/Apia"]
        .map(|name| (Zone::named(name).unwrap(), TimeZoneDatabase::bundled().get(name).unwrap()))
});

const MONTHS: &str = "January February March April May June July August September October November December";

fuzz_target!(|data: &[u8]| {
    let _ = check(Unstructured::new(data));
});

fn check(mut input: Unstructured) -> Result<()> {
    let zone = ZONES.get(input.choose_index(2 * ZONES.len())?);
    let Written { go, percent, text, clock, offset } = Written::any(&mut input)?;
    let expected = clock.map(|clock| place(clock, offset, zone.map(|(_, rules)| rules))).ok_or(DateError::Impossible);
    let compile = |layout: &str| DateFormat::new(&[layout], zone.map(|(zone, _)| zone.clone()));
    for layout in [&go, &percent] {
        let format = compile(layout).unwrap();
        assert_eq!(format.read(Cell::text(&text)), expected, "{text:?} in {layout:?}");
        check_short_cuts(&format, &[&text]);
    }

    let mut column = vec![text.clone()];
    let mut pair = [if input.arbitrary()? { percent } else { go }, text].map(String::into_bytes);
    while !input.is_empty() && column.len() < BATCH_ROWS {
        let bytes = &mut pair[usize::from(input.ratio(3, 4)?)];
        let start = input.choose_index(bytes.len() + 1)?;
        let (removed, added) = (input.int_in_range(0..=2)?, input.int_in_range(0..=3)?);
        bytes.splice(start..bytes.len().min(start + removed), input.bytes(added)?.iter().copied());
        column.push(String::from_utf8_lossy(&pair[1]).into_owned());
        if let Ok(format) = compile(&String::from_utf8_lossy(&pair[0])) {
            check_short_cuts(&format, &column[column.len() - 1..]);
            check_short_cuts(&format, &column);
        }
    }
    Ok(())
}

fn check_short_cuts(format: &DateFormat, column: &[impl AsRef<str>]) {
    let cells = Vec::from_iter(column.iter().map(|text| Cell::text(text.as_ref())));
    for (&cell, short) in cells.iter().zip(date_column(format, &cells)) {
        let general = date_in_general(format, cell.text).ok();
        assert!(short.is_none() || short == general, "{cell:?} in {format:?}: {short:?} against {general:?}");
        assert_eq!(format.read(cell).ok(), general, "{cell:?} in {format:?}");
    }
}

/// What the manual says about zones.
fn place(clock: DateTime, written: Option<Offset>, zone: Option<&TimeZone>) -> Date {
    let (clock, offset) = match (written, zone) {
        (written, None) => (clock, written.unwrap_or(Offset::UTC)),
        (Some(written), Some(zone)) => {
            let instant = written.to_timestamp(clock).unwrap();
            (zone.to_datetime(instant), zone.to_offset(instant))
        }
        (None, Some(zone)) => match zone.to_ambiguous_timestamp(clock).offset() {
            AmbiguousOffset::Unambiguous { offset } => (clock, offset),
            AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => (clock, before),
        },
    };
    Date {
        day: (clock.date().duration_since(jiff::civil::date(1970, 1, 1)).as_hours() / 24) as i32,
        second: clock.time().duration_since(jiff::civil::Time::midnight()).as_secs() as u32,
        nanosecond: clock.subsec_nanosecond() as u32,
        offset_seconds: offset.seconds(),
    }
}

/// One layout in both notations, a text in that layout, and what the text says.
#[derive(Default)]
struct Written {
    go: String,
    percent: String,
    text: String,
    /// `None` if there is no such day or time.
    clock: Option<DateTime>,
    offset: Option<Offset>,
}

impl Written {
    fn any(input: &mut Unstructured) -> Result<Written> {
        let mut written = Written::default();
        let day = written.push_day(input)?;
        let time = if input.arbitrary()? { written.push_time(input)? } else { Some(jiff::civil::Time::midnight()) };
        written.clock = day.zip(time).map(|(day, time)| day.to_datetime(time));
        Ok(written)
    }

    fn push(&mut self, go: &str, percent: &str, text: &str) {
        self.go += go;
        self.percent += percent;
        self.text += text;
    }

    fn push_day(&mut self, input: &mut Unstructured) -> Result<Option<jiff::civil::Date>> {
        let year: i16 =
            if input.arbitrary()? { input.int_in_range(1..=9998)? } else { input.int_in_range(1960..=2110)? };
        let (month, day): (i8, i8) = (input.int_in_range(0..=13)?, input.int_in_range(0..=32)?);
        let separator = *input.choose(&["-", "/", ".", " ", ""])?;
        let width = if separator.is_empty() || input.ratio(3, 4)? { 2 } else { 1 };
        let name = usize::try_from(month - 1).ok().and_then(|at| MONTHS.split(' ').nth(at));
        let parts = [
            match (1969..=2068).contains(&year) && input.arbitrary()? {
                true => ("06", "%y", format!("{:02}", year % 100)),
                false => ("2006", "%Y", format!("{year:04}")),
            },
            match (name, input.choose_index(4)?) {
                (Some(name), 1) => ("January", "%B", name.to_lowercase()),
                (Some(name), 2) => ("Jan", "%b", name[..3].to_uppercase()),
                _ => ("01", "%m", format!("{month:0width$}")),
            },
            ("02", "%d", format!("{day:0width$}")),
        ];
        for (place, at) in input.choose(&[[0, 1, 2], [2, 1, 0], [1, 2, 0]])?.iter().enumerate() {
            let (gap, (go, percent, text)) = (if place == 0 { "" } else { separator }, &parts[*at]);
            self.push(gap, gap, gap);
            self.push(go, percent, text);
        }
        Ok(jiff::civil::Date::new(year, month, day).ok())
    }

    fn push_time(&mut self, input: &mut Unstructured) -> Result<Option<jiff::civil::Time>> {
        let gap = *input.choose(&["T", " ", ", ", " at "])?;
        self.push(gap, gap, gap);
        let (hour, minute): (i8, i8) = (input.int_in_range(0..=24)?, input.int_in_range(0..=60)?);
        let has_halves = hour < 24 && input.ratio(1, 4)?;
        match has_halves {
            true => self.push("3:04", "%I:%M", &format!("{}:{minute:02}", (hour + 11) % 12 + 1)),
            false => self.push("15:04", "%H:%M", &format!("{hour:02}:{minute:02}")),
        }
        let (mut second, mut nanosecond) = (0, 0);
        if input.arbitrary()? {
            second = input.int_in_range(0..=60)?;
            self.push(":05", ":%S", &format!(":{second:02}"));
            if let digits @ 1.. = input.int_in_range(0..=12)? {
                let fraction = format!("{:012}", input.int_in_range(0..=999_999_999_999_u64)?);
                nanosecond = format!("{:0<9.9}", &fraction[..digits]).parse().unwrap();
                let go = ["", ".999", &format!(".{}", "0".repeat(digits))][input.choose_index(3)?].to_owned();
                self.push(&go, input.choose(&["", ".%f"])?, &format!(".{}", &fraction[..digits]));
            }
        }
        if has_halves {
            self.push(" PM", " %p", if hour < 12 { " am" } else { " PM" });
        }
        if input.arbitrary()? {
            self.push_offset(input)?;
        }
        Ok(jiff::civil::Time::new(hour, minute, second, nanosecond).ok())
    }

    fn push_offset(&mut self, input: &mut Unstructured) -> Result<()> {
        let (gap, minutes) = (*input.choose(&["", " "])?, input.int_in_range(-1439..=1439_i32)?);
        let (sign, hour, minute) = (if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60);
        let (go, percent, text, minutes) = match input.choose_index(5)? {
            0 => ("Z07:00", "%z", format!("{sign}{hour:02}:{minute:02}"), minutes),
            1 => ("-0700", "%z", format!("{sign}{hour:02}{minute:02}"), minutes),
            2 => ("-07", "%z", format!("{sign}{hour:02}"), minutes / 60 * 60),
            3 => ("Z07:00", "%z", "Z".to_owned(), 0),
            _ => ("Z", "Z", "Z".to_owned(), 0),
        };
        self.push(gap, gap, gap);
        self.push(go, percent, &text);
        self.offset = Some(Offset::from_seconds(minutes * 60).unwrap());
        Ok(())
    }
}
