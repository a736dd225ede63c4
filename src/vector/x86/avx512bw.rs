//! AVX-512 as Skylake and Cascade Lake have it. A caller's own loops get the full width. The unit's
//! squarer needs VBMI for that, so the unit runs AVX2's code.

pub(crate) use super::avx2::kernel;
use crate::vector::macros::feature_test;

feature_test!(is_x86_feature_detected: "avx2", "fma", "f16c", "bmi1", "bmi2", "avx512f", "avx512bw", "avx512dq", "avx512vl");

/// The function in which a caller's own loops are compiled.
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2")]
pub(crate) fn with_features<R>(work: impl FnOnce() -> R) -> R {
    work()
}
