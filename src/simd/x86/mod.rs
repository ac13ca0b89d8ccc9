//! AVX2 and AVX-512, each behind a value that proves its presence.

mod avx2;
mod avx2_lanes;
mod avx512;

use std::sync::LazyLock;

use super::{Portable, VectorTask, Vectors};

/// Like [`Avx512`], it exists only on a processor that has every feature which its `run_enabled` turns on.
#[derive(Clone, Copy)]
pub struct Avx2(());

#[derive(Clone, Copy)]
pub struct Avx512(Avx2);

pub static FOUND: LazyLock<(Option<Avx2>, Option<Avx512>)> = LazyLock::new(|| {
    let has_avx2 = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
        && is_x86_feature_detected!("pclmulqdq");
    let has_avx512 = is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512cd")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vbmi2");
    let avx2 = has_avx2.then_some(Avx2(()));
    (avx2, avx2.filter(|_| has_avx512).map(Avx512))
});

impl Avx2 {
    #[inline]
    pub fn run<T: VectorTask>(self, task: T) -> T::Output {
        // SAFETY: `self` proves that the features are present.
        unsafe { self.run_enabled(task) }
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt,pclmulqdq")]
    fn run_enabled<T: VectorTask>(self, task: T) -> T::Output {
        task.run(self)
    }
}

impl Avx512 {
    #[inline]
    pub fn run<T: VectorTask>(self, task: T) -> T::Output {
        // SAFETY: `self` proves that the features are present.
        unsafe { self.run_enabled(task) }
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt,pclmulqdq")]
    #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi2")]
    fn run_enabled<T: VectorTask>(self, task: T) -> T::Output {
        task.run(self)
    }
}

/// For what is rare.
#[inline(never)]
fn append_portably<const N: usize>(out: &mut Vec<u8>, text: &[u8], lowest: u8, special: [u8; N]) -> bool {
    Portable.append_if_plain(out, text, lowest, special)
}
