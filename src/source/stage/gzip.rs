//! gzip as its own tool reads it: every member, then any zeros that fill the file's last block.
//!
//! flate2's `MultiGzDecoder` takes such padding, which block devices and mainframe transfers add, for a damaged member.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

/// More zeros than a block has are a download that never finished.
const PADDING_BYTES_MAX: usize = 32 << 10;

/// Holds the member being read, and nothing after the last.
pub(super) struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Members<R> {
    pub(super) fn new(input: R) -> Members<R> {
        Members(Some(GzDecoder::new(input)))
    }
}

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let bytes = member.read(buffer)?;
            if bytes > 0 || buffer.is_empty() {
                return Ok(bytes);
            }
            let is_last = is_at_end(member.get_mut())?;
            self.0 = self.0.take().filter(|_| !is_last).map(|done| GzDecoder::new(done.into_inner()));
        }
        Ok(0)
    }
}

/// Whether nothing but padding follows. No member starts with a zero.
fn is_at_end(input: &mut impl BufRead) -> io::Result<bool> {
    if input.fill_buf()?.first().is_some_and(|&byte| byte != 0) {
        return Ok(false);
    }
    let mut rest = Vec::new();
    input.take(PADDING_BYTES_MAX as u64 + 1).read_to_end(&mut rest)?;
    if rest.len() > PADDING_BYTES_MAX || rest.iter().any(|&byte| byte != 0) {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "zeros stand where data should be"));
    }
    Ok(true)
}
