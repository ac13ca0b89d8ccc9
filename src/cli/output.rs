//! Where a result goes. A file appears whole or not at all, and an earlier one stays until then.
//!
//! The result is written to a file without a name in the target's folder, and is named only by [`Output::publish`], so
//! even SIGKILL leaves nothing behind. Where the file system cannot do that, a hidden temporary file stands in.
//! A file that can be written but not replaced has the finished result copied into it.
//! Nothing is buffered here: writers hand over large blocks.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, linkat};
use tempfile::TempPath;
use tieout::{Error, Format, Result};

use super::failure::usage_error;
use super::{access, process, terminal};

/// Dropped before it is published, it leaves no trace.
pub struct Output {
    file: File,
    /// As the user wrote it, for messages.
    name: String,
    /// What is written to or will be replaced. A terminal or `/dev/null` is `None`: it can be shared.
    existing: Option<Metadata>,
    pending: Option<Pending>,
}

/// A file that is yet to get its name.
struct Pending {
    /// With symbolic links followed.
    target: PathBuf,
    stand_in: Option<TempPath>,
    /// The file that has the name now.
    earlier: Option<File>,
}

impl Output {
    pub fn stdout() -> Result<Output> {
        Output::open(Path::new("-"))
    }

    /// `-` is standard output. Open it before the run, so that a place that cannot be written fails at once.
    pub fn open(path: &Path) -> Result<Output> {
        let name = if path == Path::new("-") { "standard output".to_owned() } else { path.display().to_string() };
        Output::try_open(path, name.clone(), create_unnamed)
            .map_err(|cause| Error::io(format_args!("write {name}"), cause))
    }

    fn try_open(path: &Path, name: String, create_unnamed: fn(&Path, u32) -> Option<File>) -> io::Result<Output> {
        let direct = |file: File, name| {
            Ok(Output {
                existing: Some(file.metadata()?).filter(|found| !found.file_type().is_char_device()),
                file,
                name,
                pending: None,
            })
        };
        if let Some(stream) = open_inherited(path)? {
            return direct(stream, name);
        }
        let earlier = match OpenOptions::new().write(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => return direct(file, name),
            Ok(file) => Some(file),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let existing = earlier.as_ref().map(File::metadata).transpose()?;
        let target = follow_links(path)?;
        let folder = target.parent().expect("the path is absolute, and ends in a name");
        // Until it has the earlier file's mode, which may be narrow, nobody else may open it.
        let mode = if existing.is_some() { 0o600 } else { 0o666 };
        let (file, stand_in) = match create_unnamed(folder, mode) {
            Some(file) => (file, None),
            None => {
                let create = |name: &Path| new_file(mode).create_new(true).open(name);
                under_hidden_name(folder, create).map(|(file, name)| (file, Some(name)))?
            }
        };
        if let Some(earlier) = &earlier {
            access::copy(earlier, &file)?;
        }
        Ok(Output { file, name, existing, pending: Some(Pending { target, stand_in, earlier }) })
    }

    /// Fails if this output is one of `inputs`, under whatever name. `-` among them is standard input.
    pub fn refuse_to_replace<P: AsRef<Path>>(&self, inputs: impl IntoIterator<Item = P>) -> Result<()> {
        let Some(existing) = self.existing.as_ref().filter(|found| found.is_file()) else { return Ok(()) };
        let is_this = |input: &P| {
            let path = if input.as_ref() == Path::new("-") { Path::new("/dev/stdin") } else { input.as_ref() };
            fs::metadata(path).is_ok_and(|found| is_same_file(existing, &found))
        };
        inputs.into_iter().find(is_this).map_or(Ok(()), |input| {
            let message = format!("writing {} would overwrite {}, which is read", self.name, input.as_ref().display());
            Err(usage_error(message).with_help("write to another file, and one that no `file_pattern` matches"))
        })
    }

    /// Fails if both would write the same file, or both the same stream.
    pub fn refuse_to_share(&self, other: &Output) -> Result<()> {
        let files = self.existing.as_ref().zip(other.existing.as_ref());
        let has_same_target = self.target().is_some() && self.target() == other.target();
        if has_same_target || files.is_some_and(|(own, other)| is_same_file(own, other)) {
            return Err(usage_error(format!("two outputs go to {}", self.name)).with_help("give each its own file"));
        }
        Ok(())
    }

    /// Fails if any of `outputs` is one of `inputs`, or if two of them are the same.
    pub fn refuse_clashes(outputs: &[&Output], inputs: &[PathBuf]) -> Result<()> {
        outputs.iter().enumerate().try_for_each(|(at, output)| {
            output.refuse_to_replace(inputs)?;
            outputs[..at].iter().try_for_each(|other| output.refuse_to_share(other))
        })
    }

    /// Fails if this is a terminal, and `format` is not text.
    pub fn refuse_to_show(&self, format: Format) -> Result<()> {
        if format == Format::Xlsx && self.is_terminal() {
            return Err(usage_error("a workbook cannot be shown on a terminal").with_help("add `--out result.xlsx`"));
        }
        Ok(())
    }

    /// The file that [`publish`](Self::publish) makes. `None` for standard output, a device or a pipe.
    pub fn target(&self) -> Option<&Path> {
        self.pending.as_ref().map(|pending| pending.target.as_path())
    }

    pub fn is_terminal(&self) -> bool {
        io::IsTerminal::is_terminal(&self.file)
    }

    /// `write_all`, with this crate's error.
    pub fn put(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write_all(bytes.as_ref()).map_err(|cause| Error::io("write the result", cause))
    }

    /// Writes `value` as indented JSON and a line end.
    pub fn put_json(&mut self, value: &impl serde::Serialize) -> Result<()> {
        self.put(json_text(value))
    }

    /// Gives the finished file its name.
    pub fn publish(self) -> Result<()> {
        self.publish_unfinished().map(drop)
    }

    /// Names the file now, for a log that is read while it grows. The rest goes to the file that is returned.
    pub fn publish_unfinished(self) -> Result<File> {
        let Some(pending) = self.pending else { return Ok(self.file) };
        pending.give_name(self.file).map_err(|cause| Error::io(format_args!("write {}", self.name), cause))
    }
}

impl Pending {
    /// Returns the file that has the name.
    fn give_name(self, mut file: File) -> io::Result<File> {
        let Pending { target, stand_in, earlier } = self;
        let link = |name: &Path| Ok(linkat(CWD, link_to(&file), CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        let hidden = match stand_in {
            Some(stand_in) => settle(&file).map(|()| stand_in)?,
            None if link(&target).is_ok() => return Ok(file),
            // A link cannot replace a file, so that takes a second step.
            None => under_hidden_name(target.parent().unwrap_or(&target), link)?.1,
        };
        let Err(cause) = hidden.persist(&target).map_err(|failure| failure.error) else { return Ok(file) };
        // A file that is a mount point, or another user's in a sticky folder, can be written but not replaced.
        let is_pinned = matches!(cause.kind(), io::ErrorKind::ResourceBusy | io::ErrorKind::PermissionDenied);
        let mut earlier = earlier.filter(|_| is_pinned).ok_or(cause)?;
        file.rewind()?;
        reserve(&earlier, file.metadata()?.len())?;
        // Emptied first, so that a copy that stops short cannot end in the earlier result's summary.
        earlier.set_len(0)?;
        io::copy(&mut file, &mut earlier)?;
        settle(&earlier).map(|()| earlier)
    }
}

/// Errors name the file, and pass through `io::Error` for [`Error::io`] to take out again.
impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|cause| match cause.kind() {
            io::ErrorKind::Interrupted => cause,
            _ => Error::io(format_args!("write {}", self.name), cause).into(),
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Indented, with a line end. The control characters that JSON allows in a string are escaped as well.
pub fn json_text(value: &impl serde::Serialize) -> String {
    terminal::printable_json(serde_json::to_string_pretty(value).expect("its keys are strings")) + "\n"
}

/// A network file system, which has no unnamed files, may tell of a full disk only now: `write` just fills a cache.
fn settle(file: &File) -> io::Result<()> {
    match file.sync_data() {
        Err(cause) if matches!(cause.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        outcome => outcome,
    }
}

/// Fails, before anything is overwritten, if the disk is known to lack the room.
#[cfg(target_os = "linux")]
fn reserve(file: &File, bytes: u64) -> io::Result<()> {
    use rustix::fs::{FallocateFlags, fallocate};
    use rustix::io::Errno;

    match fallocate(file, FallocateFlags::KEEP_SIZE, 0, bytes) {
        Err(cause @ (Errno::NOSPC | Errno::DQUOT)) => Err(cause.into()),
        _ => Ok(()),
    }
}

#[cfg(not(target_os = "linux"))]
fn reserve(_: &File, _: u64) -> io::Result<()> {
    Ok(())
}

/// What the shell has opened for this process, if `path` leads there. It may be a log that must keep what it holds.
fn open_inherited(path: &Path) -> io::Result<Option<File>> {
    let is_descriptor =
        |path: &PathBuf| ["/dev/fd", "/proc/self/fd"].iter().any(|folder| path.parent() == Some(Path::new(folder)));
    let descriptor = links_from(path)?.find(is_descriptor);
    if let Some(number) = descriptor.and_then(|path| path.file_name()?.to_str()?.parse().ok()) {
        return process::inherited_output(number).map(Some);
    }
    let found = fs::metadata(path).ok();
    for stream in [io::stdout().as_fd(), io::stderr().as_fd()] {
        let file = File::from(stream.try_clone_to_owned()?);
        let is_found = found.as_ref().is_some_and(|found| file.metadata().is_ok_and(|own| is_same_file(&own, found)));
        if is_found || path == Path::new("-") {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// `path`, made absolute, and each that its symbolic links lead to.
fn links_from(path: &Path) -> io::Result<impl Iterator<Item = PathBuf>> {
    const LINKS_MAX: usize = 40;
    let next = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    Ok(std::iter::successors(Some(std::path::absolute(path)?), next).take(1 + LINKS_MAX))
}

/// The absolute path that writing to `path` would create or change. The last link may point at nothing yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let path = links_from(path)?.last().expect("the path itself comes first");
    let name = path.file_name().filter(|_| !path.as_os_str().as_encoded_bytes().ends_with(b"/"));
    let (folder, name) = path.parent().zip(name).ok_or(io::ErrorKind::IsADirectory)?;
    Ok(folder.canonicalize()?.join(name))
}

/// It can be read too, in case it has to be copied into place.
fn new_file(mode: u32) -> OpenOptions {
    OpenOptions::new().read(true).write(true).mode(mode).clone()
}

#[cfg(target_os = "linux")]
fn create_unnamed(folder: &Path, mode: u32) -> Option<File> {
    let file = new_file(mode).custom_flags(libc::O_TMPFILE).open(folder).ok()?;
    // Without /proc it could never be named.
    link_to(&file).exists().then_some(file)
}

#[cfg(not(target_os = "linux"))]
fn create_unnamed(_: &Path, _: u32) -> Option<File> {
    None
}

fn link_to(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Has `create` make a file under a fresh name, which goes away on a drop or a signal.
fn under_hidden_name<T>(folder: &Path, create: impl Fn(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let create = |name: &Path| process::remove_on_signal(name).and_then(|()| create(name));
    Ok(tempfile::Builder::new().prefix(".tieout-").suffix(".part").rand_bytes(12).make_in(folder, create)?.into_parts())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_unnamed_files_a_hidden_one_stands_in_and_goes_away() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.json");
        fs::write(&path, "earlier").unwrap();
        let state = || (fs::read_to_string(&path).unwrap(), fs::read_dir(folder.path()).unwrap().count());
        let written = || {
            let mut output = Output::try_open(&path, String::new(), |_, _| None).unwrap();
            output.put("later").map(|()| output).unwrap()
        };
        let abandoned = written();
        assert_eq!(state(), ("earlier".to_owned(), 2));
        drop(abandoned);
        assert_eq!(state(), ("earlier".to_owned(), 1));
        #[cfg(target_os = "linux")]
        {
            // Such a handle fails when it is synced, as a file does whose cached writes were refused.
            let file = OpenOptions::new().read(true).custom_flags(libc::O_PATH).open(&path).unwrap();
            assert!(Output { file, ..written() }.publish().is_err());
            assert_eq!(state(), ("earlier".to_owned(), 1));
        }
        written().publish().unwrap();
        assert_eq!(state(), ("later".to_owned(), 1));
    }
}
