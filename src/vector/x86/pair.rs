//! Two registers that go through every step together.
//!
//! One evaluation is a chain of some forty dependent instructions, which leaves a core's ports idle.
//! Two chains side by side fill them.

use crate::rom::packed::PackedTable;
use crate::vector::register::Register;

#[derive(Clone, Copy)]
pub(super) struct Pair<T>(T, T);

/// Defines methods that apply to each register of `self` and of their arguments.
macro_rules! each {
    ($output:ty: $($method:ident($($argument:ident),*)),+) => {$(
        #[inline(always)]
        fn $method(self $(, $argument: Self)*) -> $output {
            Pair(self.0.$method($($argument.0),*), self.1.$method($($argument.1),*))
        }
    )+};
}

impl<R: Register> Register for Pair<R> {
    type Mask = Pair<R::Mask>;
    type Row = Pair<R::Row>;
    const LANES: usize = 2 * R::LANES;
    const READS_QUARTERS: bool = R::READS_QUARTERS;

    each!(Self: add(b), sub(b), mul(b), and(b), or(b), xor(b), shl(b), shr(b), shr_signed(b));
    each!(Self: min(b), max(b), add_products(a, b), square(), widen_f16(), narrow_f16());
    each!(Self: float_add(b), float_sub(b), float_mul(b), float_fma(b, c), float_fraction());
    each!(Self: float_add_toward_zero(b), float_fma_toward_zero(b, c));
    each!(Self: float_to_integer(), integer_to_float());
    each!(Self::Mask: equals(b), less_signed(b), less_unsigned(b), less_float(b), is_nan());

    #[inline(always)]
    unsafe fn load(from: *const u8, size: usize) -> Self {
        // SAFETY: the caller vouches for the elements of both registers.
        unsafe { Pair(R::load(from, size), R::load(from.add(R::LANES * size), size)) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, size: usize) {
        // SAFETY: the caller vouches for the elements of both registers.
        unsafe {
            self.0.store(to, size);
            self.1.store(to.add(R::LANES * size), size);
        }
    }

    #[inline(always)]
    fn splat(word: u32) -> Self {
        Pair(R::splat(word), R::splat(word))
    }

    #[inline(always)]
    fn has_bit(self, bit: u32) -> Self::Mask {
        Pair(self.0.has_bit(bit), self.1.has_bit(bit))
    }

    #[inline(always)]
    fn both(a: Self::Mask, b: Self::Mask) -> Self::Mask {
        Pair(R::both(a.0, b.0), R::both(a.1, b.1))
    }

    #[inline(always)]
    fn any(mask: Self::Mask) -> bool {
        R::any(mask.0) | R::any(mask.1)
    }

    #[inline(always)]
    fn any_above(self, limit: u32) -> bool {
        self.0.max(self.1).any_above(limit)
    }

    #[inline(always)]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        Pair(R::select(mask.0, yes.0, no.0), R::select(mask.1, yes.1, no.1))
    }

    #[inline(always)]
    fn look_up_byte(self, bytes: [u8; 16], shift: u32) -> Self {
        Pair(self.0.look_up_byte(bytes, shift), self.1.look_up_byte(bytes, shift))
    }

    #[inline(always)]
    fn row(self, rows: usize) -> Self::Row {
        Pair(self.0.row(rows), self.1.row(rows))
    }

    #[inline(always)]
    fn look_up(row: Self::Row, table: &PackedTable, rows: usize) -> (Self, Self) {
        let (a, b) = (R::look_up(row.0, table, rows), R::look_up(row.1, table, rows));
        (Pair(a.0, b.0), Pair(a.1, b.1))
    }
}
