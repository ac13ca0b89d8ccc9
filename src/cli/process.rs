//! The binary's dealings with the C library: the allocator, signals, descriptors, and its own use of the machine.
//!
//! A handler here only reads what was prepared for it, and calls nothing but `unlink`, `write` and `_exit`, which are
//! async-signal-safe. Temporary files have no name, so ending the process is all the cleaning up that they need.

#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int};
use std::fs::File;
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use tieout::{Error, ErrorKind};

use super::failure::Failure;
use super::terminal;

/// What is said, and the exit code, when a signal ends the run.
struct Ending {
    signal: c_int,
    exit_code: u8,
    line: String,
}

static ENDINGS: OnceLock<[Ending; 6]> = OnceLock::new();

/// Half-written files that have a name. There is a slot for each file that one command writes.
static DOOMED: [AtomicPtr<c_char>; 8] = [const { AtomicPtr::new(null_mut()) }; 8];

/// Call it before any thread starts, and after the error format is set. `failed_exit_code` is that of a failed run.
pub fn prepare(failed_exit_code: u8) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes plain numbers, and no other thread is allocating yet.
    unsafe {
        // A fixed threshold stops glibc from raising it, so that a freed buffer goes back to the kernel at once.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
        libc::mallopt(libc::M_ARENA_MAX, 2);
    }
    // SAFETY: ignoring a signal runs no code. A write past `ulimit -f` then fails like one to a full disk.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };

    let bar_eraser = if terminal::is_watched() { "\r\x1b[2K" } else { "" };
    let ending = |signal, exit_code, cause: &str| {
        let failure = Failure::from(Error::new(ErrorKind::Failed, cause)).with_exit_code(exit_code);
        Ending { signal, exit_code, line: bar_eraser.to_owned() + &failure.into_text() }
    };
    let stopped = |signal, cause| ending(signal, 128 + signal as u8, cause);
    let endings = [
        stopped(libc::SIGINT, "interrupted (SIGINT) before the run was finished"),
        stopped(libc::SIGTERM, "terminated (SIGTERM) before the run was finished"),
        stopped(libc::SIGHUP, "hung up (SIGHUP) before the run was finished"),
        stopped(libc::SIGQUIT, "told to quit (SIGQUIT) before the run was finished"),
        stopped(libc::SIGXCPU, "out of processor time (SIGXCPU) before the run was finished"),
        ending(
            libc::SIGBUS,
            failed_exit_code,
            "an input shrank or changed during the run, or its disk failed (SIGBUS)",
        ),
    ];
    for Ending { signal, .. } in ENDINGS.get_or_init(|| endings) {
        // SAFETY: `end` is async-signal-safe, and `ENDINGS` is set before it can run.
        unsafe {
            // `nohup` and background jobs ask for a signal to be ignored.
            if libc::signal(*signal, end as *const () as libc::sighandler_t) == libc::SIG_IGN && *signal != libc::SIGBUS
            {
                libc::signal(*signal, libc::SIG_IGN);
            }
        }
    }
}

extern "C" fn end(signal: c_int) {
    static IS_ENDING: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    let Some(ending) = ENDINGS.get().and_then(|all| all.iter().find(|ending| ending.signal == signal)) else { return };
    // Every worker may fault on a shrunken file. The others return and fault again until the first has ended them.
    let is_first = !IS_ENDING.swap(true, SeqCst);
    if !is_first && signal == libc::SIGBUS {
        return;
    }
    // SAFETY: a pointer in `DOOMED` is to a C string that is never freed, and the line lives in a static.
    unsafe {
        for path in DOOMED.iter().map(|slot| slot.load(SeqCst)).filter(|path| !path.is_null()) {
            libc::unlink(path);
        }
        if is_first {
            libc::write(libc::STDERR_FILENO, ending.line.as_ptr().cast(), ending.line.len());
        }
        libc::_exit(ending.exit_code.into());
    }
}

/// Has `path` removed if a signal ends the process. The name must be one that nothing else will take.
pub fn remove_on_signal(path: &Path) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?.into_raw();
    DOOMED.iter().find(|slot| slot.compare_exchange(null_mut(), path, SeqCst, SeqCst).is_ok());
    Ok(())
}

/// A copy of a descriptor that the parent process opened for writing. The two share their place in the file.
pub fn inherited_output(number: RawFd) -> io::Result<File> {
    // SAFETY: these only ask about a descriptor, and fail if it is not open.
    let (flags, status) = unsafe { (libc::fcntl(number, libc::F_GETFD), libc::fcntl(number, libc::F_GETFL)) };
    // This process opens its own files to be closed on `exec`, which an inherited one cannot have been.
    if flags < 0 || flags & libc::FD_CLOEXEC != 0 || status & libc::O_ACCMODE == libc::O_RDONLY {
        return Err(io::Error::other(format!("it is not open for writing; add `{number}> FILE` to the command")));
    }
    // SAFETY: it is open, and nothing in this process closes what it inherited.
    unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned().map(File::from)
}

/// The processor time that this process has used.
pub fn cpu_seconds() -> Option<f64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid to write for the length of the call.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
    (status == 0).then_some(time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
}

/// A figure from the kernel's account of this process: `VmRSS` for now, `VmHWM` for the peak.
pub fn memory_bytes(figure: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(figure))?;
    Some(line.split_whitespace().nth(1)?.parse::<u64>().ok()? << 10)
}
