//! Table jobs.

use std::collections::HashSet;

use arbitrary::{Result, Unstructured};

use crate::Room;
use crate::csv::Shape;
use crate::models::table::{self, AMOUNTS, COLUMNS, NAMES, Options, REGIONS, Row};

pub fn check(input: &mut Unstructured, room: Room) -> Result<()> {
    let [ignores_case, has_tolerance, has_filters, pairs_repeats, has_repeats] = input.arbitrary()?;
    let options = Options { ignores_case, has_tolerance, has_filters, pairs_repeats };
    let shapes = [Shape::any(input)?, Shape::any(input)?];
    let (mut sides, mut seen) = ([Vec::new(), Vec::new()], HashSet::new());
    while let Ok(&[side, id, region, name, amount]) = input.bytes(5) {
        let pick = |values: &[&'static str], byte: u8| values[usize::from(byte) % values.len()];
        let note = "x".repeat(if side > 250 { 400 } else { usize::from(side >> 6) });
        let cells = [&id.to_string(), pick(&REGIONS, region), pick(&NAMES, name), pick(&AMOUNTS, amount), &note];
        let (side, row): (_, Row) = (usize::from(side & 1), cells.map(String::from));
        if seen.insert((side, options.key(&row))) || has_repeats {
            sides[side].push(row);
        }
    }

    let (folder, mut yaml) = (tempfile::tempdir().unwrap(), format!("type: tabular\n{}", options.yaml()));
    for (at, side) in ["source", "target"].into_iter().enumerate() {
        let path = folder.path().join(side);
        std::fs::write(&path, shapes[at].write(&COLUMNS, &sides[at])).unwrap();
        yaml += &format!("{side}: {}\n", path.display());
    }
    table::check(options, &sides, table::compare_by_engine(&yaml, room.toy_bytes, room.threads).0);
    Ok(())
}
