//! Makes records of the cell ends and record ends that `regular` has listed.

use std::ops::Range;

use super::{Form, Span, Split};
use crate::source::settings::{COLUMNS_MAX, RECORD_BYTES_MAX};

/// What a run of records has in common.
struct Like {
    cells: u32,
    /// Whether an LF comes before each, which ends an empty record.
    is_crlf: bool,
}

impl Like {
    /// How many such records `ends` begins with, from the bound `last` up to the position `limit`.
    #[inline(always)]
    fn count(&self, text: &[u8], bounds: &[u32], ends: &[u32], mut last: u32, limit: u32) -> u32 {
        if !self.is_crlf {
            let is_like =
                |&&end: &&u32| std::mem::replace(&mut last, end) + self.cells == end && bounds[end as usize] < limit;
            return ends.iter().take_while(is_like).count() as u32;
        }
        let is_like = |&&[feed, end]: &&[u32; 2]| {
            let before = bounds[std::mem::replace(&mut last, end) as usize] as usize;
            let is_whole = feed + self.cells == end && bounds[end as usize] < limit;
            is_whole && text.get(before..before + 2) == Some(b"\r\n")
        };
        ends.as_chunks().0.iter().take_while(is_like).count() as u32
    }
}

impl Split {
    /// Makes a span of each listed record that begins within `starts`, up to one that is past a limit.
    #[inline(never)]
    pub(super) fn make_records(&mut self, text: &[u8], starts: Range<u32>, mut first_bound: u32, ends_len: usize) {
        let (origin, bounds, mut marks) = (self.range.start, &self.bounds[..], &self.marks[..]);
        let ends_crlf = |at: u32| matches!(text.get(..=origin + at as usize), Some([.., b'\r', b'\n']));
        let (mut start, mut lines, mut empty_lines) = (starts.start, self.lines, 0);
        let (mut ends, mut spans) = (&self.ends[..ends_len], std::mem::take(&mut self.spans));
        while let [last_bound, rest @ ..] = ends {
            let (end, cells) = (bounds[*last_bound as usize], last_bound - first_bound);
            if start >= starts.end || (end - start) as usize > RECORD_BYTES_MAX || cells as usize > COLUMNS_MAX + 1 {
                break;
            }
            let (mut escaped_cells, lines_before) = (0, lines);
            while let Some((&mark, later)) = marks.split_first().filter(|(mark, _)| **mark < end) {
                match text[origin + mark as usize] {
                    b'"' => {
                        let ends = &bounds[first_bound as usize + 1..*last_bound as usize];
                        escaped_cells |= Span::bit_of(ends.partition_point(|&end| end < mark));
                    }
                    _ => lines += u32::from(!ends_crlf(mark)),
                }
                marks = later;
            }
            if end > start {
                let form = if escaped_cells == 0 { Form::Plain } else { Form::Escaped };
                spans.push(Span { start, end, lines_before, first_bound, cells, form, escaped_cells });
                lines += 1;
            } else if !ends_crlf(end) {
                (lines, empty_lines) = (lines + 1, empty_lines + 1);
            }
            (start, first_bound, ends) = (end + 1, *last_bound, rest);

            // Mostly the next records are like this one: as many cells, the same line end, and nothing to remark.
            let is_crlf = ends_crlf(start);
            if cells > 1 {
                let limit = marks.first().map_or(starts.end, |&mark| starts.end.min(mark));
                let (like, limit) = (Like { cells, is_crlf }, limit.min(start + RECORD_BYTES_MAX as u32));
                let count = like.count(&text[origin..], bounds, ends, first_bound, limit);
                let stride = cells + u32::from(is_crlf);
                let first = first_bound + u32::from(is_crlf);
                spans.extend((0..count).map(|at| {
                    let (first_bound, lines_before) = (first + at * stride, lines + at);
                    let (before, end) = (bounds[first_bound as usize], bounds[(first_bound + cells) as usize]);
                    Span {
                        start: before + 1,
                        end,
                        lines_before,
                        first_bound,
                        cells,
                        form: Form::Plain,
                        escaped_cells: 0,
                    }
                }));
                (first_bound, lines, ends) =
                    (first_bound + count * stride, lines + count, &ends[(count as usize) << u8::from(is_crlf)..]);
                start = bounds[first_bound as usize] + 1;
            }
        }
        (self.spans, self.lines, self.bounds_len) = (spans, lines, first_bound as usize + 1);
        self.empty_lines += empty_lines;
        self.range.end = text.len().min(origin + start as usize);
    }
}
