//! Sixteen lanes in four NEON registers, so that the squarer can work on one register of bytes.

use core::arch::aarch64::*;
use core::mem::transmute;

use super::macros::{array_loop, with_intrinsics};
use super::register::{Register, TRIANGLE};
use super::toward_zero;
use crate::format::{INFINITY, SIGN, power_of_two};
use crate::rom::packed::PackedTable;

array_loop!(Neon; is_aarch64_feature_detected: "neon");

#[derive(Clone, Copy)]
struct Neon([uint32x4_t; 4]);

/// Evaluates an expression for each of the four registers, which it knows by its arguments' names.
macro_rules! each {
    ($($name:ident),+ => $body:expr) => {
        Neon([
            { $(let $name = $name.0[0];)+ $body },
            { $(let $name = $name.0[1];)+ $body },
            { $(let $name = $name.0[2];)+ $body },
            { $(let $name = $name.0[3];)+ $body },
        ])
    };
}

/// An intrinsic on floats, applied to bits.
macro_rules! on_floats {
    ($intrinsic:ident($($name:ident),+)) => {
        each!($($name),+ => vreinterpretq_u32_f32($intrinsic($(vreinterpretq_f32_u32($name)),+)))
    };
}

/// The exponent bias of an f32 less that of an f16.
const REBIAS: u32 = 127 - 15;

impl Neon {
    with_intrinsics! {
        Neon, "neon";

        /// Each lane's low and high half, in registers of eight.
        fn halves(x) -> [int16x8x2_t; 2] {
            let words = |i: usize| vreinterpretq_s16_u32(x.0[i]);
            [vuzpq_s16(words(0), words(1)), vuzpq_s16(words(2), words(3))]
        }

        /// NEON reads a count's low byte as signed, and shifts right if that is negative.
        fn left_count(count) -> Neon { count.min(Neon::splat(32)) }
        fn right_count(count) -> Neon { Neon::splat(0).sub(count.left_count()) }
    }
}

impl Register for Neon {
    /// All ones or all zeros.
    type Mask = Self;
    /// The position itself.
    type Row = Self;
    const LANES: usize = 16;
    const READS_QUARTERS: bool = true;

    #[inline(always)]
    unsafe fn load(from: *const u8, size: usize) -> Self {
        // SAFETY: each arm reads 16 elements, which the caller vouches for.
        unsafe {
            match size {
                2 => Self(from.cast::<[uint16x4_t; 4]>().read_unaligned().map(|x| vmovl_u16(x))),
                4 => from.cast::<Self>().read_unaligned(),
                _ => Self(
                    from.cast::<[[uint32x4_t; 2]; 4]>()
                        .read_unaligned()
                        .map(|[a, b]| vuzp2q_u32(a, b)),
                ),
            }
        }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, size: usize) {
        // SAFETY: each arm writes 16 elements, which the caller vouches for.
        unsafe {
            match size {
                2 => to.cast::<[int16x8_t; 2]>().write_unaligned(self.halves().map(|half| half.0)),
                4 => to.cast::<Self>().write_unaligned(self),
                _ => (to.cast::<[uint32x4x2_t; 4]>())
                    .write_unaligned(self.0.map(|high| vzipq_u32(vdupq_n_u32(0), high))),
            }
        }
    }

    #[inline(always)]
    fn both(a: Self, b: Self) -> Self {
        a.and(b)
    }

    #[inline(always)]
    fn row(self, _: usize) -> Self {
        self
    }

    #[inline(always)]
    fn look_up(position: Self, table: &PackedTable, rows: usize) -> (Self, Self) {
        assert!(4 * rows <= table.quarters.len());
        // SAFETY: the registers are sixteen words, and each load reads one pair of the table.
        unsafe {
            // Through memory: extracting the lanes would load the vector pipes.
            let positions = core::hint::black_box(transmute::<Self, [u32; 16]>(position));
            let pair = |lane: usize| {
                vld1_u32(table.quarters[(positions[lane] >> 15) as usize % (4 * rows)].as_ptr())
            };
            let two = |lane| vcombine_u32(pair(lane), pair(lane + 1));
            let four = |lane| vuzpq_u32(two(lane), two(lane + 2));
            let (a, b, c, d) = (four(0), four(4), four(8), four(12));
            (Self([a.0, b.0, c.0, d.0]), Self([a.1, b.1, c.1, d.1]))
        }
    }

    #[inline(always)]
    fn float_add_toward_zero(self, small: Self) -> Self {
        toward_zero::add(self, small)
    }

    #[inline(always)]
    fn float_fma_toward_zero(self, factor: Self, addend: Self) -> Self {
        toward_zero::fma(self, factor, addend)
    }

    with_intrinsics! {
        Neon, "neon";

        fn splat(; word: u32) -> Neon { Neon([vdupq_n_u32(word); 4]) }
        fn add(x; y: Neon) -> Neon { each!(x, y => vaddq_u32(x, y)) }
        fn sub(x; y: Neon) -> Neon { each!(x, y => vsubq_u32(x, y)) }
        fn mul(x; y: Neon) -> Neon { each!(x, y => vmulq_u32(x, y)) }
        fn and(x; y: Neon) -> Neon { each!(x, y => vandq_u32(x, y)) }
        fn or(x; y: Neon) -> Neon { each!(x, y => vorrq_u32(x, y)) }
        fn xor(x; y: Neon) -> Neon { each!(x, y => veorq_u32(x, y)) }
        fn min(x; y: Neon) -> Neon { each!(x, y => vminq_u32(x, y)) }
        fn max(x; y: Neon) -> Neon { each!(x, y => vmaxq_u32(x, y)) }
        fn shl(x; count: Neon) -> Neon {
            let count = count.left_count();
            each!(x, count => vshlq_u32(x, vreinterpretq_s32_u32(count)))
        }
        fn shr(x; count: Neon) -> Neon {
            let count = count.right_count();
            each!(x, count => vshlq_u32(x, vreinterpretq_s32_u32(count)))
        }
        fn shr_signed(x; count: Neon) -> Neon {
            let count = count.right_count();
            each!(x, count => {
                vreinterpretq_u32_s32(vshlq_s32(vreinterpretq_s32_u32(x), vreinterpretq_s32_u32(count)))
            })
        }
        fn add_products(x; a: Neon, b: Neon) -> Neon {
            let (a, b) = (a.halves(), b.halves());
            let eight = |i: usize| {
                let (mut low, mut high) = (vreinterpretq_s32_u32(x.0[2 * i]), vreinterpretq_s32_u32(x.0[2 * i + 1]));
                for (a, b) in [(a[i].0, b[i].0), (a[i].1, b[i].1)] {
                    low = vmlal_s16(low, vget_low_s16(a), vget_low_s16(b));
                    high = vmlal_high_s16(high, a, b);
                }
                (vreinterpretq_u32_s32(low), vreinterpretq_u32_s32(high))
            };
            let (first, second) = (eight(0), eight(1));
            Neon([first.0, first.1, second.0, second.1])
        }

        fn equals(x; y: Neon) -> Neon { each!(x, y => vceqq_u32(x, y)) }
        fn less_unsigned(x; y: Neon) -> Neon { each!(x, y => vcltq_u32(x, y)) }
        fn less_signed(x; y: Neon) -> Neon {
            each!(x, y => vcltq_s32(vreinterpretq_s32_u32(x), vreinterpretq_s32_u32(y)))
        }
        fn less_float(x; y: Neon) -> Neon {
            each!(x, y => vcltq_f32(vreinterpretq_f32_u32(x), vreinterpretq_f32_u32(y)))
        }
        fn has_bit(x; bit: u32) -> Neon { each!(x => vtstq_u32(x, vdupq_n_u32(1 << bit))) }
        fn is_nan(x) -> Neon {
            each!(x => vmvnq_u32(vceqq_f32(vreinterpretq_f32_u32(x), vreinterpretq_f32_u32(x))))
        }
        /// Not by ORs: LLVM turns an OR of float comparisons into one of their maximum, which a
        /// signalling NaN in one lane spoils for the others.
        fn any(; mask: Neon) -> bool {
            let [a, b, c, d] = mask.0;
            vmaxvq_u32(vpmaxq_u32(vpmaxq_u32(a, b), vpmaxq_u32(c, d))) != 0
        }
        fn select(; mask: Neon, yes: Neon, no: Neon) -> Neon {
            each!(mask, yes, no => vbslq_u32(mask, yes, no))
        }

        fn float_add(x; y: Neon) -> Neon { on_floats!(vaddq_f32(x, y)) }
        fn float_sub(x; y: Neon) -> Neon { on_floats!(vsubq_f32(x, y)) }
        fn float_mul(x; y: Neon) -> Neon { on_floats!(vmulq_f32(x, y)) }
        fn float_fma(x; factor: Neon, addend: Neon) -> Neon { on_floats!(vfmaq_f32(addend, x, factor)) }
        fn float_fraction(x) -> Neon { x.float_sub(on_floats!(vrndmq_f32(x))) }
        fn float_to_integer(x) -> Neon { each!(x => vreinterpretq_u32_s32(vcvtq_s32_f32(vreinterpretq_f32_u32(x)))) }
        fn integer_to_float(x) -> Neon {
            let x = toward_zero::before_conversion(x);
            each!(x => vreinterpretq_u32_f32(vcvtq_f32_u32(x)))
        }

        /// An f16's magnitude, moved into an f32's fields, is too small by 2^REBIAS, subnormals too.
        fn widen_f16(x) -> Neon {
            let moved = x.and(Neon::splat(0x7fff)).shl(Neon::splat(13));
            let finite = moved.float_mul(Neon::splat(power_of_two(REBIAS as i32)));
            let is_finite = moved.less_unsigned(Neon::splat(0x7c00 << 13));
            let sign = x.shl(Neon::splat(16)).and(Neon::splat(SIGN));
            Neon::select(is_finite, finite, moved.or(Neon::splat(INFINITY))).or(sign)
        }

        /// A subnormal f16 counts in units of 2^-24.
        fn narrow_f16(x) -> Neon {
            let magnitude = x.and(Neon::splat(!SIGN));
            let moved = magnitude.shr(Neon::splat(13));
            let normal = moved.sub(Neon::splat(REBIAS << 10)).min(Neon::splat(0x7bff));
            let subnormal = magnitude.float_mul(Neon::splat(power_of_two(24))).float_to_integer();
            let finite = Neon::select(magnitude.less_unsigned(Neon::splat(power_of_two(-14))), subnormal, normal);
            let is_finite = magnitude.less_unsigned(Neon::splat(INFINITY));
            let sign = x.and(Neon::splat(SIGN)).shr(Neon::splat(16));
            Neon::select(is_finite, finite, moved.and(Neon::splat(0x7fff))).or(sign)
        }

        fn look_up_byte(x; bytes: [u8; 16], shift: u32) -> Neon {
            // SAFETY: any 16 bytes are a register.
            let bytes = unsafe { transmute::<[u8; 16], uint8x16_t>(bytes) };
            let index = x.and(Neon::splat(15));
            let byte = each!(index => vreinterpretq_u32_u8(vqtbl1q_u8(bytes, vreinterpretq_u8_u32(index))));
            byte.shl(Neon::splat(shift))
        }

        /// By the formula of [`TRIANGLE`], on the bytes `high = k[16:9]` and `low = k[8:1]`.
        fn square(x) -> Neon {
            let eight = |i: usize| vreinterpretq_u8_u16(vshrn_high_n_u32::<1>(vshrn_n_u32::<1>(x.0[i]), x.0[i + 1]));
            let uint8x16x2_t(low, high) = vuzpq_u8(eight(0), eight(2));

            // SAFETY: any 64 bytes are four registers.
            let table = unsafe { transmute::<[u8; 64], uint8x16x4_t>(TRIANGLE) };
            let outer = vsliq_n_u8::<3>(vshrq_n_u8::<1>(low), vshrq_n_u8::<5>(high));
            let inner = vshrq_n_u8::<2>(vsriq_n_u8::<3>(vshlq_n_u8::<4>(high), low));
            let triangles = vaddq_u8(vqtbl4q_u8(table, outer), vqtbl4q_u8(table, inner));

            // What follows `high²` is even, so it is summed at half its size: at most 15² + 22.
            let rest = vmlaq_u8(vshrq_n_u8::<1>(triangles), vshrq_n_u8::<4>(high), vshrq_n_u8::<4>(low));
            let (first, second) = (vmull_u8(vget_low_u8(high), vget_low_u8(high)), vmull_high_u8(high, high));
            let first = vsraq_n_u16::<1>(vmovl_u8(vget_low_u8(rest)), first);
            let second = vsraq_n_u16::<1>(vmovl_high_u8(rest), second);
            Neon([
                vmovl_u16(vget_low_u16(first)),
                vmovl_high_u16(first),
                vmovl_u16(vget_low_u16(second)),
                vmovl_high_u16(second),
            ])
        }
    }
}
