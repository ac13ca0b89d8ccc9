//! Makes records of the cell ends that `regular` has listed.

use std::ops::Range;

use super::{Form, Span, Split};
use crate::source::settings::{COLUMNS_MAX, RECORD_BYTES_MAX};

/// A bit for each byte at which a record ends, from the position `start` on.
#[derive(Clone, Copy)]
struct RecordEnds<'a> {
    words: &'a [u64],
    start: u32,
}

impl RecordEnds<'_> {
    #[inline(always)]
    fn has(self, position: u32) -> bool {
        let at = (position - self.start) as usize;
        self.words[at / 64] >> (at % 64) & 1 == 1
    }

    /// How many there are from `first` to `last`, both included.
    #[inline(always)]
    fn count(self, first: u32, last: u32) -> u32 {
        let (first, last) = ((first - self.start) as usize, (last - self.start) as usize);
        let words = &self.words[first / 64..=last / 64];
        let (before, beyond) = (words[0] & ((1 << (first % 64)) - 1), words[words.len() - 1] >> (last % 64) >> 1);
        words.iter().map(|word| word.count_ones()).sum::<u32>() - before.count_ones() - beyond.count_ones()
    }
}

/// Appends `count` spans of one line each, `stride` bounds apart. The first is `model` but for its start and end.
#[inline(never)]
fn push_alike(spans: &mut Vec<Span>, model: Span, bounds: &[u32], stride: u32, count: u32) {
    spans.extend((0..count).map(move |at| {
        let (first_bound, lines_before) = (model.first_bound + at * stride, model.lines_before + at);
        let (before, end) = (bounds[first_bound as usize], bounds[(first_bound + model.cells) as usize]);
        Span { start: before + 1, end, lines_before, first_bound, ..model }
    }));
}

impl Split {
    /// Makes a span of each listed record that begins within `starts`, up to one that is past a limit.
    #[inline(always)]
    pub(super) fn make_records(&mut self, text: &[u8], starts: Range<u32>, listed: Range<u32>) {
        let (origin, bounds, mut marks) = (self.range.start, &self.bounds[..listed.end as usize], &self.marks[..]);
        let ends_crlf = |at: u32| matches!(text.get(..=origin + at as usize), Some([.., b'\r', b'\n']));
        let (text, ends) = (&text[origin..], RecordEnds { words: &self.record_ends, start: starts.start });
        let (mut start, mut first_bound, mut lines, mut empty_lines) = (starts.start, listed.start, self.lines, 0);
        let (mut spans, mut ragged_until) = (std::mem::take(&mut self.spans), 0);
        while let Some(inner) = bounds[first_bound as usize + 1..].iter().position(|&bound| ends.has(bound)) {
            let cells = inner as u32 + 1;
            let end = bounds[(first_bound + cells) as usize];
            if start >= starts.end || (end - start) as usize > RECORD_BYTES_MAX || cells as usize > COLUMNS_MAX + 1 {
                break;
            }
            let (mut escaped_cells, lines_before) = (0, lines);
            while let Some((&mark, later)) = marks.split_first().filter(|(mark, _)| **mark < end) {
                match text[mark as usize] {
                    b'"' => {
                        let inner_ends = &bounds[first_bound as usize + 1..][..inner];
                        escaped_cells |= Span::bit_of(inner_ends.partition_point(|&end| end < mark));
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
            (start, first_bound) = (end + 1, first_bound + cells);
            if cells == 1 || start < ragged_until {
                continue;
            }

            // Mostly the next records are like this one: as many cells, the same line end, and nothing to remark.
            let limit = marks.first().map_or(starts.end, |&mark| starts.end.min(mark));
            let (limit, feeds) = (limit.min(start + RECORD_BYTES_MAX as u32), u32::from(ends_crlf(start)));
            let (first, stride) = (first_bound + feeds, cells + feeds);
            let (mut count, mut guess) = (0, (first + cells) as usize);
            while let Some(&end) = bounds.get(guess)
                && end < limit
                && ends.has(end)
                && (feeds == 0 || text.get(end as usize..end as usize + 2) == Some(b"\r\n"))
            {
                (count, guess) = (count + 1, guess + stride as usize);
            }
            // Two shorter records would pass for one, but not in the count of ends.
            let last_end = bounds[(first_bound + count * stride) as usize];
            if count == 0 || ends.count(start, last_end) != count << feeds {
                ragged_until = last_end;
                continue;
            }
            let model = Span {
                start,
                end,
                lines_before: lines,
                first_bound: first,
                cells,
                form: Form::Plain,
                escaped_cells: 0,
            };
            push_alike(&mut spans, model, bounds, stride, count);
            (start, first_bound, lines) = (last_end + 1, first_bound + count * stride, lines + count);
        }
        (self.spans, self.lines, self.bounds_len) = (spans, lines, first_bound as usize + 1);
        self.empty_lines += empty_lines;
        self.range.end = origin + text.len().min(start as usize);
    }
}
