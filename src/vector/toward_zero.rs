//! Rounding toward zero on a processor that has only rounding to nearest without a change of mode.
//!
//! A true mask is -1 in these registers, so adding it steps back to the float before.
//! [`Register`] gives the conditions on the operands.

use super::register::Register;

#[inline(always)]
pub(super) fn add<R: Register<Mask = R>>(large: R, small: R) -> R {
    let nearest = large.float_add(small);
    nearest.add(small.less_float(nearest.float_sub(large)))
}

/// The rounding error keeps its sign even if it underflows, and is +0 only if exact. As a signed
/// integer, a negative error is at most -∞'s bits, and the NaN that an infinite operand leaves is more.
#[inline(always)]
pub(super) fn fma<R: Register<Mask = R>>(x: R, factor: R, addend: R) -> R {
    let nearest = x.float_fma(factor, addend);
    let error = x.float_fma(factor, addend.float_sub(nearest));
    nearest.add(error.less_signed(R::splat(f32::NEG_INFINITY.to_bits() + 1)))
}

/// An integer without the bit below a float's last place, so that rounding to nearest rounds it down.
#[inline(always)]
pub(super) fn before_conversion<R: Register>(integer: R) -> R {
    integer.and(integer.shr(R::splat(24)).xor(R::splat(!0)))
}
