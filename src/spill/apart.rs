//! Keeps what one thread writes off the cache lines that others use. A line that two share travels at every write.

/// A value on cache lines of its own. Processors fetch them in pairs.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(128))]
pub struct Apart<T>(pub T);

/// Runs a thread's own share of some work, well below the stack frame whose closures the other threads are reading.
#[inline(never)]
pub fn run_apart<T>(work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn in_own_frame<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    let gap = Apart(0_u8);
    let outcome = in_own_frame(work);
    std::hint::black_box(&gap);
    outcome
}
