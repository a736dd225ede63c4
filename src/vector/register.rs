//! What a CPU's vector register must offer, and operators over it.

use core::ops::{Add, BitAnd, BitOr, BitXor, Shl, Shr, Sub};

use crate::format::SIGN;
use crate::rom::packed::PackedTable;

/// The most lanes in a [`Register`], which sizes the buffers that hold one.
pub(super) const MAX_LANES: usize = 64;

/// Twice what the squarer keeps of the product of two 3-bit fields: the index's two halves.
///
/// Twice the square of an offset `k` is `k[16:9]² + 2·k[16:13]·k[8:5]`, plus this table's entries for
/// `k[16:14]·k[4:2]` and `k[12:10]·k[8:6]`. That is below 2^16.
pub(super) const TRIANGLE: [u8; 64] = {
    let mut table = [0; 64];
    let mut index = 0;
    while index < 64 {
        let (a, b) = (index >> 3, index & 7);
        table[index as usize] = 2 * ((a >> 2) * b + (a >> 1 & 1) * (b >> 1) + (a & 1) * (b >> 2));
        index += 1;
    }
    table
};

/// A register of 32-bit lanes. Integer arithmetic wraps.
///
/// The methods are safe to call because the implementing types are private to their modules, which
/// name them only inside functions that have the CPU features.
pub(super) trait Register: Copy {
    /// A truth value for each lane.
    type Mask: Copy;
    /// Which row each lane reads.
    type Row: Copy;
    const LANES: usize;
    /// It loads each lane's row from memory, and so can afford a table of [quarters](PackedTable::quarters).
    const READS_QUARTERS: bool;

    /// The words of `LANES` elements of `size` bytes.
    ///
    /// # Safety
    /// That many bytes must be readable.
    unsafe fn load(from: *const u8, size: usize) -> Self;
    /// Writes the lanes as `LANES` elements of `size` bytes.
    ///
    /// # Safety
    /// That many bytes must be writable.
    unsafe fn store(self, to: *mut u8, size: usize);
    fn splat(word: u32) -> Self;

    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// Counts of 32 or more, as unsigned, give zero.
    fn shl(self, count: Self) -> Self;
    /// Counts of 32 or more, as unsigned, give zero.
    fn shr(self, count: Self) -> Self;
    fn shr_signed(self, count: Self) -> Self;
    /// Unsigned.
    fn min(self, other: Self) -> Self;
    /// Unsigned.
    fn max(self, other: Self) -> Self;
    /// Adds to each lane the two products of the `i16` halves of `a` and `b`.
    fn add_products(self, a: Self, b: Self) -> Self;

    fn equals(self, other: Self) -> Self::Mask;
    fn less_signed(self, other: Self) -> Self::Mask;
    fn less_unsigned(self, other: Self) -> Self::Mask;
    /// Whether a lane has this one bit set.
    fn has_bit(self, bit: u32) -> Self::Mask;
    /// As f32; false for NaN.
    fn less_float(self, other: Self) -> Self::Mask;
    fn is_nan(self) -> Self::Mask;
    fn both(a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn any(mask: Self::Mask) -> bool;
    /// Whether any lane is above a limit, as unsigned.
    #[inline(always)]
    fn any_above(self, limit: u32) -> bool {
        Self::any(Self::splat(limit).less_unsigned(self))
    }
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;

    fn float_add(self, other: Self) -> Self;
    fn float_sub(self, other: Self) -> Self;
    fn float_mul(self, other: Self) -> Self;
    fn float_fma(self, factor: Self, addend: Self) -> Self;
    /// For finite values, neither negative; `small` must be the smaller unless `self` is zero.
    fn float_add_toward_zero(self, small: Self) -> Self;
    /// For operands that are not negative. It may be a unit off unless `addend` less the result is
    /// an f32.
    fn float_fma_toward_zero(self, factor: Self, addend: Self) -> Self;
    /// The fraction of a float that is not negative. A subnormal's may be any value below 2^-125.
    fn float_fraction(self) -> Self;
    /// A float of a size below 2^31, cut to a signed integer. Any other gives some word.
    fn float_to_integer(self) -> Self;
    /// An integer in [0, 2^31), rounded down to a float.
    fn integer_to_float(self) -> Self;
    /// The f32 of the f16 in each lane, whose high half is zero.
    fn widen_f16(self) -> Self;
    /// Each f32 rounded toward zero to an f16, in the lane's low half.
    fn narrow_f16(self) -> Self;

    /// `bytes[lane % 16] << shift`. `bytes[0]` must be zero.
    fn look_up_byte(self, bytes: [u8; 16], shift: u32) -> Self;
    /// The row that starts at bit 17 of each lane, or its quarter. `rows` is 64 or 128; the bits above the
    /// row are ignored.
    fn row(self, rows: usize) -> Self::Row;
    /// Its `base` and `slopes`.
    fn look_up(row: Self::Row, table: &PackedTable, rows: usize) -> (Self, Self);
    /// [`Interpolator::square`](crate::interpolator::Interpolator::square) of each lane's low 17
    /// bits.
    fn square(self) -> Self;
}

/// A [`Register`] register with operators. A `u32` beside it stands for that word in every lane.
#[derive(Clone, Copy)]
pub(super) struct Lanes<R>(pub R);

impl<R: Register> From<u32> for Lanes<R> {
    #[inline(always)]
    fn from(word: u32) -> Self {
        Self(R::splat(word))
    }
}

macro_rules! operators {
    ($($trait:ident $operator:ident $method:ident),+) => {$(
        impl<R: Register, Other: Into<Lanes<R>>> $trait<Other> for Lanes<R> {
            type Output = Self;

            #[inline(always)]
            fn $operator(self, other: Other) -> Self {
                Self(self.0.$method(other.into().0))
            }
        }
    )+};
}

operators!(Add add add, Sub sub sub, BitAnd bitand and, BitOr bitor or, BitXor bitxor xor);
operators!(Shl shl shl, Shr shr shr);

/// Forwards methods to the register. `Self(..)` wraps a result that is one.
macro_rules! forward {
    ($output:ty, $wrap:expr; $($method:ident($($argument:ident),*)),+) => {$(
        #[inline(always)]
        pub fn $method(self $(, $argument: impl Into<Self>)*) -> $output {
            $wrap(self.0.$method($($argument.into().0),*))
        }
    )+};
}

impl<R: Register> Lanes<R> {
    forward!(Self, Self; mul(other), shr_signed(count), min(other), max(other), add_products(a, b));
    forward!(Self, Self; float_add(other), float_sub(other), float_mul(other), float_fma(b, c));
    forward!(Self, Self; float_add_toward_zero(small));
    forward!(Self, Self; float_fma_toward_zero(b, c), float_fraction(), float_to_integer());
    forward!(Self, Self; integer_to_float(), widen_f16(), narrow_f16(), square());
    forward!(R::Mask, core::convert::identity; equals(other), less_signed(other));
    forward!(R::Mask, core::convert::identity; less_unsigned(other), less_float(other), is_nan());

    #[inline(always)]
    pub fn has_bit(self, bit: u32) -> R::Mask {
        self.0.has_bit(bit)
    }

    #[inline(always)]
    pub fn look_up_byte(self, bytes: [u8; 16], shift: u32) -> Self {
        Self(self.0.look_up_byte(bytes, shift))
    }

    /// `other` in the lanes of `mask`, and `self` elsewhere.
    #[inline(always)]
    pub fn replace_where(self, mask: R::Mask, other: impl Into<Self>) -> Self {
        Self(R::select(mask, other.into().0, self.0))
    }

    #[inline(always)]
    pub fn sign(self) -> Self {
        self & SIGN
    }

    #[inline(always)]
    pub fn magnitude(self) -> Self {
        self & !SIGN
    }
}

/// `word` in every lane.
#[inline(always)]
pub(super) fn splat<R: Register>(word: u32) -> Lanes<R> {
    word.into()
}
