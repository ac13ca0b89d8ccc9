//! Requests that make the kernel faster at staging. A refusal changes nothing else, so it is ignored.
#![allow(unsafe_code)]
#![cfg_attr(not(target_os = "linux"), allow(unused))]

use std::fs::File;
use std::os::fd::AsRawFd;

/// Reserves room for a write at once, which is cheaper than block by block. The file's length stays.
pub(super) fn reserve(file: &File, offset: u64, bytes: u64) {
    #[cfg(target_os = "linux")]
    // SAFETY: the call takes only integers, and the file is open.
    unsafe {
        libc::fallocate(file.as_raw_fd(), libc::FALLOC_FL_KEEP_SIZE, offset as _, bytes as _);
    }
}

/// With the usual 64 KiB, the two ends of a pipe spend their time waking each other.
pub(super) fn widen_pipe(pipe: &File) {
    #[cfg(target_os = "linux")]
    // SAFETY: the call takes only integers, and the file is open.
    unsafe {
        libc::fcntl(pipe.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20);
    }
}
