use jiff::Timestamp;
use jiff::tz::{Offset, TimeZoneDatabase};
use proptest::prelude::*;

use super::seeded;
use crate::value::calendar::{DAYS, checked_day_number};
use crate::value::date_layout::compile_go;
use crate::value::date_scan::Layout;
use crate::value::*;

fn format(layout: &str, zone: &str) -> DateFormat {
    DateFormat::new(&[layout], (!zone.is_empty()).then(|| Zone::named(zone).unwrap())).unwrap()
}

fn read(layout: &str, zone: &str, text: &str) -> Result<String, DateError> {
    format(layout, zone).read(Cell::text(text)).map(|date| date.to_string())
}

#[test]
fn reads_days() {
    for (layout, text) in [
        ("2006-01-02", " 2026-09-04 "),
        ("02.01.2006", "4.9.2026"),
        ("%m/%d/%y", "9/4/26"),
        ("20060102", "20260904"),
        ("02-Jan-2006", "04-SEP-2026"),
        ("02Jan06", "4Sept26"),
        ("Mon, January _2 2006", "friday, september  4 2026"),
        ("2006-002", "2026-247"),
        ("2006年1月2日", "2026年9月4日"),
        ("2006. 01. 02.", "2026. 09. 04."),
    ] {
        assert_eq!(read(layout, "", text).as_deref(), Ok("2026-09-04T00:00:00Z"), "{layout}");
    }
    assert_eq!(read("02.01.06", "", "01.01.69").unwrap(), "1969-01-01T00:00:00Z");
}

#[test]
fn reads_times_and_counts_days_in_the_zone() {
    let (rfc3339, clock, berlin) = ("2006-01-02T15:04:05Z07:00", "2006-01-02 15:04", "Europe/Berlin");
    for (layout, zone, text, expected) in [
        (rfc3339, "", "2026-03-31T23:15:00.250-04:00", "2026-03-31T23:15:00.25-04:00"),
        (rfc3339, berlin, "2026-03-28T22:30:00Z", "2026-03-28T23:30:00+01:00"),
        (rfc3339, berlin, "2026-03-29T22:30:00Z", "2026-03-30T00:30:00+02:00"),
        ("2006-01-02T15:04:05Z", berlin, "2026-02-28T23:30:00Z", "2026-03-01T00:30:00+01:00"),
        ("%Y-%m-%d %H:%M:%S.%f%z", "UTC", "2026-01-01 01:00:00+0530", "2025-12-31T19:30:00Z"),
        ("1/2/2006 3:04 PM", "", "1/2/2026 12:05\u{202f}am", "2026-01-02T00:05:00Z"),
        ("1/2/2006 3:04 PM", "", "1/2/2026 1:05 PM", "2026-01-02T13:05:00Z"),
        ("2006-01-02 15:04 MST", berlin, "2026-10-25 02:30 CET", "2026-10-25T02:30:00+01:00"),
        ("2006-01-02 15:04 MST", berlin, "2026-01-01 23:30 GMT", "2026-01-02T00:30:00+01:00"),
        (clock, berlin, "2026-10-25 02:30", "2026-10-25T02:30:00+02:00"),
        // This midnight never happened, and the day must still be the written one.
        ("2006-01-02", "America/Sao_Paulo", "2018-11-04", "2018-11-04T00:00:00-03:00"),
        ("2006-01-02", "", "2024-02-29", "2024-02-29T00:00:00Z"),
        ("2006-01-02", berlin, "9999-12-31", "9999-12-31T00:00:00+01:00"),
        ("2006-01-02 15:04:05 MST", berlin, "9999-12-31 23:59:59 UTC", "9999-12-31T23:59:59Z"),
        (rfc3339, berlin, "9999-12-31T23:59:59Z", "9999-12-31T23:59:59Z"),
        // MSK went from +04 to +03 two and a half hours later.
        ("2006-01-02 15:04 MST", "Europe/Moscow", "2014-10-25 23:30 MSK", "2014-10-25T23:30:00+04:00"),
        ("2006-01-02 15:04 MST", "Pacific/Guam", "2026-03-02 23:30 ChST", "2026-03-02T23:30:00+10:00"),
    ] {
        assert_eq!(read(layout, zone, text).as_deref(), Ok(expected), "{text}");
    }
    let by_value = format("02.01.2006", berlin).read(Cell { text: "2026-03-02T14:30:00.5", kind: CellKind::Date });
    assert_eq!(by_value.unwrap().to_string(), "2026-03-02T14:30:00.5+01:00");
}

#[test]
fn refuses_what_could_be_misread() {
    for (layout, text, error) in [
        ("01/02/2006", " ", DateError::Empty),
        ("01/02/2006", "13/03/2026", DateError::Impossible),
        ("01/02/2006", "02/29/2100", DateError::Impossible),
        ("01/02/2006", "02/03/26", DateError::Shape),
        ("01/02/06", "02/03/2026", DateError::Shape),
        ("20060102", "2026111", DateError::Shape),
        ("2006-01-02", "2026-03-02 10:00", DateError::Shape),
        ("2006-01-02 15:04", "2026-03-02 24:00", DateError::Impossible),
        ("2006-01-02 15:04:05.000", "2026-03-02 10:00:00.5", DateError::Shape),
        ("2006-01-02 15:04 MST", "2026-03-02 22:00 PST", DateError::ZoneName),
    ] {
        assert_eq!(read(layout, "Europe/Berlin", text), Err(error), "{text}");
    }
    for layout in ["", "YYYY-MM-DD", "2006-01-01", "2024-03-15", "02.01.", "%Y-%M-%d", "%F"] {
        assert!(DateFormat::new(&[layout], None).is_err(), "{layout}");
    }
    assert_eq!(Zone::named("Europe/Berlim").unwrap_err().help(), Some(r#"did you mean "Europe/Berlin"?"#));
}

#[test]
fn layouts_are_tried_in_order_and_errors_suggest_one() {
    let format = DateFormat::new(&["2006-01-02", "%d.%m.%Y"], None).unwrap();
    assert_eq!(format.read(Cell::text("02.01.1970")), Ok(Date::from_day(1)));
    let help = |text| format.explain(DateError::Shape, Cell::text(text)).help().unwrap().to_owned();
    assert!(help("13/03/2026").ends_with(r#"date_layout: "02/01/2006""#));
    assert!(help("02/03/2026").ends_with(r#""02/01/2006" or "01/02/2006""#));
}

#[test]
fn patterns_rewrite_dates() {
    let rewrite = |from, to, text| {
        let mut out = Vec::new();
        DatePattern::new(to).unwrap().write(DatePattern::for_reading(from).unwrap().read(Cell::text(text))?, &mut out);
        Ok(String::from_utf8(out).unwrap())
    };
    let all = "%Y %y %m %d %H %I %M %S %p %f %g %b %B %a %A %j %z %-d %-m %% é";
    let expected = "2026 26 03 02 00 12 04 05 AM 250000 250 Mar March Mon Monday 061 +00 2 3 % é";
    assert_eq!(rewrite("%d/%m/%Y %H:%M:%S.%f%z", all, " 1/3/2026 23:4:5.25-01:00 ").as_deref(), Ok(expected));
    assert_eq!(rewrite("%H:%M", "%Y-%m-%d %H", "7:30").as_deref(), Ok("1900-01-01 07"));
    assert_eq!(rewrite("%H:%M:%S", "%H", "07:30:00.5"), Err(DateError::Shape));
}

#[test]
fn the_calendar_agrees_with_jiff() {
    let ends = [checked_day_number(0, 1, 1), checked_day_number(9999, 12, 31)];
    assert_eq!(ends, [DAYS.start(), DAYS.end()].map(|&day| Some(day as i32)));
    for year in (0..=9999).filter(|year| year % 97 == 0 || matches!(year % 100, 0 | 99)).chain([1969, 1970, 2024]) {
        for (month, day) in (0..=14).chain([52, 53, 99]).flat_map(|month| (0..=32).map(move |day| (month, day))) {
            let civil = jiff::civil::Date::new(year as i16, month as i8, day as i8).ok();
            let expected =
                civil.map(|civil| (civil.duration_since(jiff::civil::date(1970, 1, 1)).as_hours() / 24) as i32);
            assert_eq!(checked_day_number(year, month, day), expected);
            assert!(expected.is_none_or(|number| Date::from_day(number).year_month_day() == (year, month, day)));
        }
    }
}

#[test]
fn the_zone_table_agrees_with_jiff_around_every_change() {
    for name in ["Europe/Berlin", "America/Sao_Paulo", "Africa/Casablanca", "Australia/Lord_Howe", "Pacific/Apia"] {
        let (zone, rules) = (Zone::named(name).unwrap(), TimeZoneDatabase::bundled().get(name).unwrap());
        for change in rules.following(Timestamp::from_second(-100_000_000).unwrap()).take(300) {
            for step in (-30..30).flat_map(|half_hours| [half_hours * 1800 - 1, half_hours * 1800]) {
                let instant = Timestamp::from_second(change.timestamp().as_second() + step).unwrap();
                let seconds = instant.as_second();
                assert_eq!(zone.offset_at(seconds), rules.to_offset(instant).seconds(), "{name} {instant}");
                let on_clock = rules.to_timestamp(Offset::UTC.to_datetime(instant)).unwrap().as_second();
                assert_eq!(seconds - i64::from(zone.offset_of_clock(seconds)), on_clock, "{name} {instant}");
            }
        }
    }
}

/// Layouts that have a short cut, each with a text that takes it.
const FIXED: [(&str, &str); 9] = [
    ("2006-01-02", "2024-02-28"),
    ("02.01.06", "31.12.68"),
    ("20060102", "20251130"),
    ("1/2/2006 15:04", "10/30/2025 23:59"),
    ("2006-01-02 15:04:05.999", "2025-03-30 02:30:00.5"),
    ("2006-01-02 15:04:05.000 -0700", "2025-03-30 02:30:00.500 +0100"),
    ("2006-01-02T15:04:05.9Z07:00", "2025-10-26T00:30:19-04:00"),
    ("2006-01-02T15:04:05Z", "2025-10-26T00:30:19Z"),
    ("2006-01-02 at 15h 04m 05", "2025-10-26 at 00h 30m 19"),
];

#[test]
fn the_short_cut_agrees_with_the_general_path_after_any_small_edit() {
    let berlin = Zone::named("Europe/Berlin").unwrap();
    for (layout, sample) in FIXED {
        let layout = Layout::new(compile_go(layout));
        assert!(layout.read_fixed(sample.as_bytes(), None).is_some(), "{sample}");
        for (at, removed) in (0..=sample.len()).flat_map(|at| [(at, 0), (at, 1), (at, 40)]) {
            for added in (0..=255).map(Some).chain([None]) {
                let mut text = sample.as_bytes().to_vec();
                text.splice(at..sample.len().min(at + removed), added);
                for zone in [None, Some(&berlin)] {
                    let fixed = layout.read_fixed(&text, zone);
                    if let Some(date) = fixed {
                        assert_eq!(layout.read_by_items(&text, zone), Ok(date), "{}", text.escape_ascii());
                    }
                    if let Ok(text) = str::from_utf8(&text) {
                        let (cells, mut dates) = ([sample, text].map(Cell::text), [Date::default(); 2]);
                        let head = layout.head.expect("it has a short cut");
                        let declined = head.read_column(Cells::copied(&cells, &bumpalo::Bump::new()), zone, &mut dates);
                        let dates = [0, 1].map(|at| (!declined.contains(&at)).then_some(dates[at]));
                        assert_eq!(dates, [layout.read_fixed(sample.as_bytes(), zone), fixed], "{text}");
                    }
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn printing_and_reading_agree_with_jiff(
        seconds in -62_000_000_000..253_000_000_000_i64,
        nanosecond in prop_oneof![Just(0), 0..1_000_000_000],
        offset_minutes in 1..1440_i32,
        is_west in any::<bool>(),
    ) {
        let instant = Timestamp::new(seconds, nanosecond).unwrap();
        let offset = Offset::from_seconds(offset_minutes * if is_west { -60 } else { 60 }).unwrap();
        let text = instant.display_with_offset(offset).to_string();
        let date = format("2006-01-02T15:04:05Z07:00", "").read(Cell::text(&text)).unwrap();
        prop_assert_eq!((date.to_string(), date.instant()), (text, (seconds, nanosecond as u32)));
        prop_assert_eq!(date.at_offset(0).unwrap().to_string(), instant.to_string());
    }

    #[test]
    fn any_text_under_any_layout_is_a_date_or_an_error(
        layout in "2006.(01|Jan|002)(02|_2|15|3|04|05|\\.000|PM|MST|Mon|Z07:00|Z|[ :%-]|\\PC){0,5}",
        text in "2026.(03|Sept|366)([0-9]{1,3}|PM|UTC|CET|Mon|[ :.+Z-]|\\PC){0,6}",
    ) {
        if let Ok(format) = DateFormat::new(&[&layout], None) {
            match format.read(Cell::text(&text)) {
                Ok(date) => prop_assert_eq!(date.year_month_day().0, 2026),
                Err(error) => prop_assert!(format.explain(error, Cell::text(&text)).help().is_some()),
            }
        }
    }
}
