//! FMUL, FADD and FFMA in vector lanes.
//!
//! Intel's cores take some 150 cycles over a multiplication that reads or writes a subnormal. The
//! multiplier here does neither, so that its speed does not depend on the data.

use super::register::{Lanes, MAX_LANES, Register, splat};
use crate::arithmetic::{self, Rounding, Subnormals};
use crate::format::{INFINITY, MIN_NORMAL, NAN, ONE, power_of_two};

#[inline(always)]
pub(super) fn mul<R: Register>(
    a: Lanes<R>,
    b: Lanes<R>,
    (rounding, subnormals): (Rounding, Subnormals),
) -> Lanes<R> {
    let (x, y) = match subnormals {
        Subnormals::Keep => without_subnormals(a.magnitude(), b.magnitude()),
        Subnormals::Flush => (flush(a).magnitude(), flush(b).magnitude()),
    };
    let (product, on_edge) = mul_magnitudes(x, y, (rounding, subnormals));
    if (rounding, subnormals) == (Rounding::Nearest, Subnormals::Flush) && R::any(on_edge) {
        // Adding -0 changes no product.
        return fma_flushed_by_lane([a, b, splat((-0.0_f32).to_bits())]);
    }
    (product | (a ^ b).sign()).replace_where(product.is_nan(), NAN)
}

/// The product of two floats that are neither negative nor subnormal, and the lanes in which it is
/// 2^-126 on the subnormals' grid.
#[inline(always)]
pub(super) fn mul_magnitudes<R: Register>(
    x: Lanes<R>,
    y: Lanes<R>,
    (rounding, subnormals): (Rounding, Subnormals),
) -> (Lanes<R>, R::Mask) {
    // Adding 2^-126 rounds a product below 2^-126 to a subnormal's grid, but leaves it normal.
    let lifted = match rounding {
        Rounding::Nearest => x.float_fma(y, MIN_NORMAL),
        Rounding::TowardZero => x.float_fma_toward_zero(y, MIN_NORMAL),
    };
    let underflows = lifted.less_unsigned(2 * MIN_NORMAL);
    let x = x.replace_where(underflows, 0);
    let normal = match rounding {
        Rounding::Nearest => x.float_mul(y),
        Rounding::TowardZero => x.float_fma_toward_zero(y, 0),
    };
    let product = match subnormals {
        // An OR, since after a select the compiler would multiply the underflowing lanes after all.
        Subnormals::Keep => normal | splat(0).replace_where(underflows, lifted - MIN_NORMAL),
        Subnormals::Flush => normal,
    };
    (product, lifted.equals(2 * MIN_NORMAL))
}

/// See [`Idioms::pre_scale`](crate::machine::Idioms::pre_scale).
#[inline(always)]
pub(super) fn pre_scale<R: Register>(x: Lanes<R>, factor: u32, rounding: Rounding) -> Lanes<R> {
    // Below 2^-95 only the sign counts, and from there up no product is subnormal.
    let magnitude = x.magnitude().max(power_of_two(-95));
    let product = match rounding {
        Rounding::Nearest => magnitude.float_mul(factor),
        Rounding::TowardZero => magnitude.float_fma_toward_zero(factor, 0),
    };
    // The product is positive, but said this way a later `sign` or `magnitude` needs only one of them.
    product.magnitude() | x.sign()
}

#[inline(always)]
pub(super) fn add<R: Register>(a: Lanes<R>, b: Lanes<R>, subnormals: Subnormals) -> Lanes<R> {
    // A sum below 2^-126 is exact, so flushing it after rounding is right.
    let sum = match subnormals {
        Subnormals::Keep => a.float_add(b),
        Subnormals::Flush => flush(flush(a).float_add(flush(b))),
    };
    sum.replace_where(sum.is_nan(), NAN)
}

#[inline(always)]
pub(super) fn fma<R: Register>([a, b, c]: [Lanes<R>; 3], subnormals: Subnormals) -> Lanes<R> {
    let sum = match subnormals {
        Subnormals::Keep => a.float_fma(b, c),
        Subnormals::Flush => flush(flush(a).float_fma(flush(b), flush(c))),
    };
    if subnormals == Subnormals::Flush && R::any(sum.magnitude().equals(MIN_NORMAL)) {
        return fma_flushed_by_lane([a, b, c]);
    }
    sum.replace_where(sum.is_nan(), NAN)
}

#[inline(always)]
fn flush<R: Register>(x: Lanes<R>) -> Lanes<R> {
    x.replace_where((x & INFINITY).equals(0), x.sign())
}

/// Two magnitudes with the same rounded product, of which none is subnormal unless the other is 0.
#[inline(always)]
fn without_subnormals<R: Register>(a: Lanes<R>, b: Lanes<R>) -> (Lanes<R>, Lanes<R>) {
    let small = a.min(b);
    let subnormal = (small - 1).less_unsigned(MIN_NORMAL - 1);
    if !R::any(subnormal) {
        return (a, b);
    }
    // Move a factor of 2^24 from one to the other. Below 2^-100 the product is zero either way.
    let large = a.max(b);
    let raised = small.integer_to_float() - (ONE - power_of_two(24 - 149));
    let lowered = large.max(power_of_two(-100)) - (24 << 23);
    let finite = R::both(subnormal, large.less_signed(INFINITY));
    (small.replace_where(subnormal, raised), large.replace_where(finite, lowered))
}

/// FFMA.FTZ by the scalar code. A result of exactly 2^-126 may have been rounded up on the
/// subnormals' coarser grid, which the flushing rule does not allow; that is rare enough for this.
#[inline(always)]
fn fma_flushed_by_lane<R: Register>(operands: [Lanes<R>; 3]) -> Lanes<R> {
    #[cold]
    fn by_lane([a, b, c]: &[[u32; MAX_LANES]; 3]) -> [u32; MAX_LANES] {
        core::array::from_fn(|i| arithmetic::fma(a[i], b[i], c[i], Subnormals::Flush))
    }

    const { assert!(R::LANES <= MAX_LANES) };
    let mut words = [[0_u32; MAX_LANES]; 3];
    for (lanes, words) in operands.into_iter().zip(&mut words) {
        // SAFETY: no register has more than `MAX_LANES` words.
        unsafe { lanes.0.store(words.as_mut_ptr().cast(), 4) };
    }
    // SAFETY: as above.
    Lanes(unsafe { R::load(by_lane(&words).as_ptr().cast(), 4) })
}
