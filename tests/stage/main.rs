//! Staging, from the bytes of a file or a pipe to the text that the splitter gets.

mod json;
mod packing;
mod text;
mod workbook;

use std::fs::File;
use std::io::{Cursor, Write};
use std::os::fd::OwnedFd;

use tieout::source::FileSettings;
use tieout::source::stage::{StageJob, Staged, stage};
use tieout::{Error, Result};
use zip::write::SimpleFileOptions;

const MIB: usize = 1 << 20;

fn stage_input(name: &str, input: File, settings: &FileSettings, out: &mut (dyn Write + Send)) -> Result<Staged> {
    let job = StageJob {
        path: name.as_ref(),
        input,
        settings,
        memory_bytes: 12 * MIB,
        threads: 2,
        make_temporary: &|| tempfile::tempfile().map_err(|cause| Error::io("make a file", cause)),
        count_temporary: &|_| Ok(()),
    };
    stage(job, out)
}

fn file_of(bytes: &[u8]) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    file
}

/// Stages what `send` writes to a pipe. Its writes fail once staging stops.
fn stage_pipe(
    name: &str,
    settings: &FileSettings,
    out: &mut (dyn Write + Send),
    send: impl FnOnce(&mut dyn Write) + Send,
) -> Result<Staged> {
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || send(&mut writer));
        stage_input(name, OwnedFd::from(reader).into(), settings, out)
    })
}

/// Stages the bytes from a file and from a pipe, which must agree.
fn staged_with(name: &str, bytes: &[u8], settings: &FileSettings) -> Result<(String, Staged), String> {
    let (mut from_file, mut from_pipe) = (Vec::new(), Vec::new());
    let staged = stage_input(name, file_of(bytes), settings, &mut from_file).map_err(|error| error.to_string());
    let piped = stage_pipe(name, settings, &mut from_pipe, |pipe| drop(pipe.write_all(bytes)));
    assert_eq!(staged, piped.map_err(|error| error.to_string()));
    assert!(from_file == from_pipe);
    staged.map(|staged| (String::from_utf8_lossy(&from_file).into_owned(), staged))
}

#[track_caller]
fn staged(name: &str, bytes: impl AsRef<[u8]>) -> String {
    staged_with(name, bytes.as_ref(), &FileSettings::default()).unwrap().0
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, expected: &str) {
    let message = staged_with(name, bytes.as_ref(), &FileSettings::default()).map(drop).unwrap_err();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Members are stored, not compressed, so that a test can find and damage their bytes.
fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn replaced(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    regex::bytes::Regex::new(from).unwrap().replace_all(bytes, to.as_bytes()).into_owned()
}
