//! The temporary file that staging writes.
//!
//! It is written in aligned pieces of one size, which the kernel caches as large pages. That makes it cheaper
//! to write, map and free.

use std::fs::File;
use std::io::{self, Write};

use super::hints;
use crate::Result;
use crate::spill::Disk;

const PIECE_BYTES: usize = 512 << 10;

pub struct StagedFile<'a> {
    file: File,
    disk: &'a Disk,
    written_bytes: u64,
    piece: Vec<u8>,
}

impl<'a> StagedFile<'a> {
    pub fn create(disk: &'a Disk) -> Result<StagedFile<'a>> {
        Ok(StagedFile { file: disk.create()?, disk, written_bytes: 0, piece: Vec::new() })
    }

    pub fn finish(mut self) -> Result<File> {
        self.write_piece()?;
        Ok(self.file)
    }

    fn write_piece(&mut self) -> Result<()> {
        let bytes = self.piece.len() as u64;
        self.disk.grow(bytes)?;
        if self.piece.len() == PIECE_BYTES {
            hints::reserve(&self.file, self.written_bytes, bytes);
        }
        self.file.write_all(&self.piece).map_err(|cause| self.disk.fault("write", cause))?;
        self.written_bytes += bytes;
        self.piece.clear();
        Ok(())
    }
}

impl Write for StagedFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(PIECE_BYTES - self.piece.len());
        self.piece.extend_from_slice(&bytes[..taken]);
        if self.piece.len() == PIECE_BYTES {
            self.write_piece()?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
