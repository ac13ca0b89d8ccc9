//! Appends a few bytes at a time to a vector.

use std::ops::Range;

use super::copy_to;

pub trait Append {
    /// As `extend_from_slice`.
    fn append_short(&mut self, bytes: &[u8]);

    /// Appends the first `len` of `bytes`, with no branch on how many that is.
    fn append_start<const N: usize>(&mut self, bytes: [u8; N], len: usize);

    /// For what is rare, and so is not inlined.
    fn with_vec<T>(&mut self, work: impl FnOnce(&mut Vec<u8>) -> T) -> T;

    #[inline(always)]
    fn append_array<const N: usize>(&mut self, bytes: [u8; N]) {
        self.append_start(bytes, N);
    }
}

/// A vector that is being appended to, and gets its length when this is dropped.
///
/// A vector's own fields are read again after each write, since that might have changed them. These stay in registers.
pub struct Pen<'v> {
    vec: &'v mut Vec<u8>,
    /// All before `at` is written, and the vector's room ends at `end`.
    at: *mut u8,
    end: *mut u8,
}

impl<'v> Pen<'v> {
    #[inline(always)]
    pub fn new(vec: &'v mut Vec<u8>) -> Pen<'v> {
        let Range { start: at, end } = Pen::room_of(vec);
        Pen { vec, at, end }
    }

    #[inline(always)]
    fn room_of(vec: &mut Vec<u8>) -> Range<*mut u8> {
        let start = vec.as_mut_ptr();
        start.wrapping_add(vec.len())..start.wrapping_add(vec.capacity())
    }

    #[inline(always)]
    fn commit(&mut self) {
        if !self.at.is_null() {
            // SAFETY: `at` is within the vector's room, and all before it is written.
            unsafe { self.vec.set_len(self.at.addr() - self.vec.as_ptr().addr()) };
        }
    }

    #[inline(always)]
    fn reserve(&mut self, bytes: usize) {
        #[cold]
        #[inline(never)]
        fn grow(vec: &mut Vec<u8>, bytes: usize) {
            vec.reserve(bytes);
        }
        if self.end.addr() - self.at.addr() < bytes {
            self.with_vec(|vec| grow(vec, bytes));
        }
    }
}

impl Drop for Pen<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.commit();
    }
}

impl Append for Pen<'_> {
    #[inline(always)]
    fn append_short(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len());
        // SAFETY: the room was just reserved.
        unsafe { copy_to(bytes, self.at) };
        self.at = self.at.wrapping_add(bytes.len());
    }

    #[inline(always)]
    fn append_start<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        self.reserve(N);
        // SAFETY: the room was just reserved.
        unsafe { self.at.cast::<[u8; N]>().write(bytes) };
        self.at = self.at.wrapping_add(len.min(N));
    }

    #[inline(always)]
    fn with_vec<T>(&mut self, work: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        self.commit();
        // Should `work` move the bytes and then panic, there is nothing to commit.
        (self.at, self.end) = (std::ptr::null_mut(), std::ptr::null_mut());
        let outcome = work(self.vec);
        Range { start: self.at, end: self.end } = Pen::room_of(self.vec);
        outcome
    }
}

impl Append for Vec<u8> {
    #[inline(always)]
    fn append_short(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len());
        let len = self.len();
        // SAFETY: the room was just reserved, and all of it is written before it becomes part of the vector.
        unsafe {
            copy_to(bytes, self.as_mut_ptr().add(len));
            self.set_len(len + bytes.len());
        }
    }

    #[inline(always)]
    fn append_start<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        let end = self.len() + len;
        self.extend_from_slice(&bytes);
        self.truncate(end);
    }

    #[inline(always)]
    fn with_vec<T>(&mut self, work: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        work(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pen_keeps_all_that_it_wrote_however_the_vector_grows() {
        for room in 0..40 {
            let (mut written, mut expected) = (Vec::with_capacity(room), Vec::new());
            for len in 0..70u8 {
                let (pen, bytes) = (&mut Pen::new(&mut written), Vec::from_iter(0..len));
                pen.append_short(&bytes);
                pen.append_start([len; 64], usize::from(len % 65));
                pen.with_vec(|vec| vec.push(0xff));
                pen.append_array(*b"ab");
                expected.extend([&bytes[..], &[len; 64][..usize::from(len % 65)], b"\xffab"].concat());
            }
            assert_eq!(written, expected);
        }
    }
}
