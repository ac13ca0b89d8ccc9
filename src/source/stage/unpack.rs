//! Takes off an input's packing, layer by layer, and hands what is inside to the reader for its type.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use super::archive::{self, Archive};
use super::format::{self, Container};
use super::text::{self, Text};
use super::{BLOCK_BYTES, HEAD_BYTES, Output, StageJob, Staged, Stream, hints, json, read_error, workbook, write};
use crate::source::settings::FileType;
use crate::{Error, Result};

/// An archive can be made to hold itself.
const LAYERS_MAX: usize = 4;
/// The memory that the readers of text need for their buffers, with a record of the greatest length.
const BUFFERS_BYTES: usize = 4 << 20;
const COMPRESSED_BLOCK_BYTES: usize = 64 << 10;

/// One level of the input: the file itself, or something unpacked from it.
#[derive(Clone, Copy)]
struct Layer<'a> {
    job: &'a StageJob<'a>,
    name: &'a str,
    /// The same bytes as a file that can seek, if there is one.
    file: Option<&'a File>,
    depth: usize,
    /// What the outer layers have left.
    memory_bytes: usize,
}

pub(super) fn stage_file(job: &StageJob, out: &mut Output) -> Result<Staged> {
    let mut input = &job.input;
    let is_regular = input.metadata().map_err(read_error)?.is_file();
    if is_regular {
        input.rewind().map_err(read_error)?;
    } else {
        hints::widen_pipe(input);
    }
    let name = job.path.to_string_lossy();
    let layer = Layer { job, name: &name, file: is_regular.then_some(input), depth: 0, memory_bytes: job.memory_bytes };
    layer.stage(&mut Explained { input, explain: read_error }, out)
}

impl Layer<'_> {
    fn stage(self, input: &mut Stream, out: &mut Output) -> Result<Staged> {
        let mut head = [0; HEAD_BYTES];
        let head_bytes = text::fill(input, &mut head)?;
        let head = &head[..head_bytes];
        let Some(container) = Container::of(head) else { return self.stage_text(head, input, out) };
        if self.depth == LAYERS_MAX {
            return Err(Error::bad_row(format!("the file is packed more than {LAYERS_MAX} times over"))
                .with_help("unpack it first"));
        }
        // An inner stream can go on for days and yield nothing. A zip archive is counted as it is copied.
        let count = (self.depth > 0 && container != Container::Zip).then_some(self.job.count_temporary);
        let mut input = BufReader::with_capacity(COMPRESSED_BLOCK_BYTES, Counted { input: head.chain(input), count });
        match container {
            Container::Gzip => {
                let input = super::gzip::Members::new(input);
                self.inner().stage(&mut Explained { input, explain: |cause| damaged("gzip stream", cause) }, out)
            }
            Container::Zstd => self.stage_zstd(input, out),
            Container::Zip => match self.file {
                Some(file) => self.stage_zip(file, out),
                None => self.stage_zip(&self.copy_to_temporary(&mut input)?, out),
            },
            Container::OldOffice => {
                Err(Error::bad_row("this is an old .xls workbook, or one encrypted with a password")
                    .with_help("open it in a spreadsheet and save it as .xlsx without a password, or as CSV"))
            }
            Container::Unsupported(name) => Err(Error::bad_row(format!("the file is packed with {name}"))
                .with_help("unpack it first, or pack it with gzip, zstd or zip")),
        }
    }

    fn inner(self) -> Self {
        Layer { file: None, depth: self.depth + 1, ..self }
    }

    fn stage_text(self, head: &[u8], rest: &mut Stream, out: &mut Output) -> Result<Staged> {
        let (encoding, mark_bytes) = text::encoding_of(head, self.job.settings);
        let is_blank = head.len() < HEAD_BYTES && head[mark_bytes..].trim_ascii().is_empty();
        let mut input = head[mark_bytes..].chain(rest);
        match format::file_type(self.name, self.job.settings) {
            // NDJSON without lines has no rows. Any other JSON file would say so with `[]`.
            FileType::Json | FileType::Xlsx if is_blank && !format::is_json_lines(self.name) => {
                Err(Error::bad_row("the file is empty").with_help("export it again"))
            }
            FileType::Xlsx => Err(Error::bad_row("this is not an .xlsx workbook")
                .with_help("if it is text under a workbook's name, set `type: csv`")),
            FileType::Json => {
                let threads = self.job.threads.min(self.memory_bytes / json::THREAD_BYTES).max(1);
                json::stage(Text::decoded(&mut input, encoding), threads, out)
            }
            _ if encoding == encoding_rs::UTF_8 => text::stage(Text::unchecked(&mut input), self.job.threads, out),
            _ => text::stage(Text::decoded(&mut input, encoding), self.job.threads, out),
        }
    }

    fn stage_zstd(self, input: impl io::BufRead + Send, out: &mut Output) -> Result<Staged> {
        // The decoder holds a whole window, whose size the stream chooses.
        let window_log = self.memory_bytes.saturating_sub(BUFFERS_BYTES).max(1 << 20).ilog2().min(31);
        let mut input = zstd::Decoder::with_buffer(input).map_err(read_error)?;
        input.window_log_max(window_log).map_err(read_error)?;
        let explain = |cause: io::Error| {
            if !cause.to_string().contains("too much memory") {
                return damaged("zstd stream", cause);
            }
            let window_mib = 1 << (window_log - 20);
            Error::failed(format!("the zstd window is larger than the {window_mib} MiB that the memory budget allows"))
                .with_help("raise the memory budget, or compress the file again without `--long` or `--ultra`")
        };
        let memory_bytes = self.memory_bytes.saturating_sub(1 << window_log);
        Layer { memory_bytes, ..self.inner() }.stage(&mut Explained { input, explain }, out)
    }

    fn stage_zip(self, file: &File, out: &mut Output) -> Result<Staged> {
        let mut archive = Archive::open(file)?;
        if archive.is_workbook()? {
            if matches!(self.job.settings.file_type, FileType::Csv | FileType::Json) {
                return Err(Error::bad_row("this is a workbook, but `type` says otherwise")
                    .with_help("set `type: xlsx`, or leave it out"));
            }
            return workbook::stage(archive, self.job.settings.sheet.as_deref(), self.memory_bytes, out);
        }
        let (index, name) = archive.only_file()?;
        let mut member = Explained { input: archive.member(index)?, explain: archive::damaged };
        Layer { name: &name, ..self.inner() }.stage(&mut member, out)
    }

    /// A zip archive's directory is at its end, so it cannot be read as it arrives.
    fn copy_to_temporary(self, input: &mut Stream) -> Result<File> {
        let mut file = (self.job.make_temporary)()?;
        let mut block = vec![0; BLOCK_BYTES];
        loop {
            let bytes = text::fill(input, &mut block)?;
            if bytes == 0 {
                return Ok(file);
            }
            (self.job.count_temporary)(bytes as u64)?;
            write(&mut file, &block[..bytes])?;
        }
    }
}

pub(super) fn damaged(what: &str, cause: impl std::fmt::Display) -> Error {
    Error::bad_row(format!("the {what} is damaged or cut short: {}", cause.to_string().escape_debug()))
        .with_help("download or export the file again")
}

/// Tells `count` what it reads, and fails if that refuses.
struct Counted<'a, R> {
    input: R,
    count: Option<&'a (dyn Fn(u64) -> Result<()> + Sync)>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.input.read(buffer)?;
        self.count.map_or(Ok(()), |count| count(bytes as u64))?;
        Ok(bytes)
    }
}

/// Puts a layer's own failures into words, and lets those of the layers around it through.
struct Explained<R, F> {
    input: R,
    explain: F,
}

impl<R: Read, F: Fn(io::Error) -> Error> Read for Explained<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.input.read(buffer) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                result => return result.map_err(|cause| cause.downcast().unwrap_or_else(&self.explain).into()),
            }
        }
    }
}
