//! Stands in for a back end that this build lacks. It is never supported, so it is never run.

use crate::machine::{Arrays, Sequence};
use crate::rom::Rom;

pub(crate) fn is_supported() -> bool {
    false
}

/// # Safety
/// [`is_supported`] must hold.
#[allow(dead_code, reason = "only the back ends for x86-64 have one")]
pub(crate) unsafe fn with_features<R>(_: impl FnOnce() -> R) -> R {
    unreachable!("the back end is absent")
}

/// # Safety
/// [`is_supported`] must hold.
pub(crate) unsafe fn array_loop<S: Sequence>(_: &Rom, _: Arrays) {
    unreachable!("the back end is absent")
}

#[allow(dead_code, reason = "x86-64 has its own")]
#[inline(always)]
pub(crate) fn prefetch(_: *const u8) {}
