//! The report as one JSON document, or as one object a line. Both are pure ASCII.

use std::io::Write;

use super::SIDE_NAMES;
use super::heading::TableHeading;
use super::report::{TableReport, send};
use super::sample::{Sample, SampleKind, SampleNames};
use crate::error::Result;
use crate::report::escape::push_json_ascii_string;
use crate::short::push_integer;

/// The members of a heading that stand after the samples.
const LAST_MEMBERS: [&str; 2] = ["warnings", "error"];

impl TableReport<'_> {
    /// Writes the report as one indented document.
    pub fn write_json(mut self, out: &mut (dyn Write + Send)) -> Result<()> {
        let (before, after) = self.heading.around_samples();
        let encoder = Encoder::new(self.names(), true);
        send(out, &before)?;
        for (kind, opening) in SampleKind::ALL.into_iter().zip(["{", ",", ",", ","]) {
            send(out, format!("{opening}\n    \"{}\": [", kind.list_name()).as_bytes())?;
            // Every sample comes with a comma before it, which the first must lose.
            let mut is_first = true;
            let encode = |sample: &Sample, block: &mut Vec<u8>| {
                block.extend_from_slice(b",\n      ");
                encoder.push(sample, block);
            };
            self.render(kind, encode, |block| send(out, &block[usize::from(std::mem::take(&mut is_first))..]))?;
            send(out, if is_first { b"]" } else { b"\n    ]" })?;
        }
        send(out, &[b"\n  }", &after[..]].concat())
    }

    /// Writes one sample a line, and then the rest of the report on a line of the type `summary`.
    pub fn write_ndjson(mut self, out: &mut (dyn Write + Send)) -> Result<()> {
        let encoder = Encoder::new(self.names(), false);
        for kind in SampleKind::ALL {
            let opening = format!(r#"{{"type":"{}","data":"#, kind.name());
            let encode = |sample: &Sample, block: &mut Vec<u8>| {
                block.extend_from_slice(opening.as_bytes());
                encoder.push(sample, block);
                block.extend_from_slice(b"}\n");
            };
            self.render(kind, encode, |block| send(out, block))?;
        }
        self.heading.write_ndjson(out)
    }
}

impl TableHeading {
    /// Writes the JSON report of a run that failed, and so has no samples.
    pub fn write_json(&self, out: &mut dyn Write) -> Result<()> {
        let (before, after) = self.around_samples();
        let lists = SampleKind::ALL.map(|kind| format!("\n    \"{}\": []", kind.list_name()));
        let samples = if self.is_bare() { "[]".to_owned() } else { format!("{{{}\n  }}", lists.join(",")) };
        send(out, &[&before, samples.as_bytes(), &after].concat())
    }

    /// Writes the last line of NDJSON, whose type is `summary` or `error`.
    pub fn write_ndjson(&self, out: &mut dyn Write) -> Result<()> {
        let kind = if self.error.is_some() { "error" } else { "summary" };
        let data = serde_json::to_string(self).expect("its keys are strings");
        send(out, &ascii(&format!("{{\"type\":\"{kind}\",\"data\":{data}}}\n")))
    }

    /// The indented document up to the value of `samples`, and from there on.
    fn around_samples(&self) -> (Vec<u8>, Vec<u8>) {
        let text = serde_json::to_string_pretty(self).expect("its keys are strings") + "\n";
        // A line break in a string is escaped, so these can only be members of the heading itself.
        let next = LAST_MEMBERS.iter().find_map(|name| text.find(&format!(",\n  \"{name}\": ")));
        let (before, after) = text.split_at(next.unwrap_or(text.len() - "\n}\n".len()));
        ([&ascii(before)[..], b",\n  \"samples\": "].concat(), ascii(after))
    }
}

/// JSON text with `\uXXXX` for all that is not printable ASCII or a line break.
fn ascii(json: &str) -> Vec<u8> {
    let mut out = Vec::with_capacity(json.len());
    for unit in json.encode_utf16() {
        if unit < 0x7F { out.push(unit as u8) } else { out.extend_from_slice(format!("\\u{unit:04x}").as_bytes()) }
    }
    out
}

/// All the fixed text of a sample, worked out once.
struct Encoder {
    /// These and the other openings hold the comma before the member, its indent and its name.
    side: Vec<u8>,
    line_numbers: [Vec<u8>; 2],
    key: Vec<u8>,
    row: Vec<u8>,
    columns: Vec<u8>,
    reason: Vec<u8>,
    key_cells: Vec<Vec<u8>>,
    row_cells: [Vec<Vec<u8>>; 2],
    /// Each runs on to the name of the source's cell.
    differences: Vec<Vec<u8>>,
    target_cell: Vec<u8>,
    /// For the sample, for an object in it, and for a difference.
    closings: [Vec<u8>; 3],
}

impl Encoder {
    fn new(names: &SampleNames, is_indented: bool) -> Encoder {
        let indent = |depth: usize| if is_indented { format!("\n{}", "  ".repeat(3 + depth)) } else { String::new() };
        let member = |depth: usize, name: &str| {
            let mut opening = format!(",{}", indent(depth)).into_bytes();
            push_json_ascii_string(&mut opening, name);
            opening.extend_from_slice(if is_indented { b": " } else { b":" });
            opening
        };
        let cells = |names: &[String]| names.iter().map(|name| member(2, name)).collect();
        let difference = |name: &String| [&member(2, name)[..], b"{", &member(3, "source")[1..]].concat();
        Encoder {
            side: member(1, "side"),
            line_numbers: SIDE_NAMES.map(|side| member(1, &format!("line_number_{side}"))),
            key: member(1, "key"),
            row: member(1, "row"),
            columns: member(1, "columns"),
            reason: member(1, "reason"),
            key_cells: cells(&names.keys),
            row_cells: names.rows.each_ref().map(|names| cells(names)),
            differences: names.compared.iter().map(difference).collect(),
            target_cell: member(3, "target"),
            closings: [0, 1, 2].map(|depth| format!("{}}}", indent(depth)).into_bytes()),
        }
    }

    #[inline]
    fn push(&self, sample: &Sample, out: &mut Vec<u8>) {
        self.object(out, 0, |out| {
            if sample.reason.is_some() {
                push_cell(out, &self.side, SIDE_NAMES[sample.side()]);
                self.push_cells(out, &self.key, &self.key_cells, sample.key());
            }
            for (opening, number) in self.line_numbers.iter().zip(sample.line_numbers) {
                let Some(number) = number else { continue };
                out.extend_from_slice(opening);
                push_integer(out, number);
            }
            if sample.reason.is_none() {
                self.push_cells(out, &self.key, &self.key_cells, sample.key());
            }
            if sample.kind == SampleKind::ValueMismatch {
                self.push_differences(out, sample);
            } else {
                self.push_cells(out, &self.row, &self.row_cells[sample.side()], sample.row());
            }
            sample.reason.into_iter().for_each(|reason| push_cell(out, &self.reason, reason.name()));
        });
    }

    #[inline(always)]
    fn push_cells<'a>(
        &self,
        out: &mut Vec<u8>,
        opening: &[u8],
        names: &[Vec<u8>],
        cells: impl Iterator<Item = &'a str>,
    ) {
        out.extend_from_slice(opening);
        self.object(out, 1, |out| names.iter().zip(cells).for_each(|(name, cell)| push_cell(out, name, cell)));
    }

    #[inline(always)]
    fn push_differences(&self, out: &mut Vec<u8>, sample: &Sample) {
        out.extend_from_slice(&self.columns);
        self.object(out, 1, |out| {
            for difference in sample.differences() {
                push_cell(out, &self.differences[difference.column], difference.source);
                push_cell(out, &self.target_cell, difference.target);
                out.extend_from_slice(&self.closings[2]);
            }
        });
    }

    /// The comma before the first member becomes the opening brace.
    #[inline(always)]
    fn object(&self, out: &mut Vec<u8>, depth: usize, push_members: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        push_members(out);
        let Some(comma) = out.get_mut(start) else { return out.extend_from_slice(b"{}") };
        *comma = b'{';
        out.extend_from_slice(&self.closings[depth]);
    }
}

#[inline(always)]
fn push_cell(out: &mut Vec<u8>, opening: &[u8], cell: &str) {
    out.extend_from_slice(opening);
    if cell.is_empty() { out.extend_from_slice(b"null") } else { push_json_ascii_string(out, cell) }
}
