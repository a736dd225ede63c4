//! The loop that feeds slices to the vector machine.

use core::marker::PhantomData;

use super::machine::Vector;
use super::register::{Lanes, MAX_LANES, Register, splat};
use crate::machine::{Arrays, MAX_OPERANDS, MAX_RESULTS, Sequence};
use crate::meaning::Meaning::{Cos, CosTurns, Exp, Exp2, Exp10, Sin, SinTurns, Tanh};
use crate::rom::Rom;

/// Whether `S` has a long way both before the interpolator and after it.
pub(super) const fn has_long_chain<S: Sequence>() -> bool {
    matches!(S::MEANINGS[0], Sin | Cos | SinTurns | CosTurns | Tanh | Exp | Exp2 | Exp10)
}

/// Runs `S` over the arrays. `array_loop` is the caller itself: a last, partial register is copied to
/// the stack and handed to it again, so that the sequence is compiled only once.
///
/// # Safety
/// The arrays must be valid for `S`, and the CPU must support `R` and `array_loop`.
#[inline(always)]
pub(super) unsafe fn run<R: Register, S: Sequence>(
    rom: &Rom,
    arrays: Arrays,
    array_loop: unsafe fn(&Rom, Arrays),
) {
    const { assert!(R::LANES <= MAX_LANES) };
    let size = size_of::<S::Element>();
    let whole = arrays.len - arrays.len % R::LANES;
    let machine = Vector::<R>(rom, PhantomData);
    let mut at = 0;
    while at < whole * size {
        let mut operands = [splat(0); MAX_OPERANDS];
        for (lanes, array) in operands.iter_mut().zip(arrays.operands).take(S::OPERANDS) {
            // SAFETY: a whole register's elements are left in this valid array.
            *lanes = Lanes(unsafe { R::load(array.add(at), size) });
        }
        let results = S::run(&machine, operands);
        for (lanes, array) in results.into_iter().zip(arrays.results).take(S::RESULTS) {
            // SAFETY: as above.
            unsafe { lanes.0.store(array.add(at), size) };
        }
        at += R::LANES * size;
    }
    if whole < arrays.len {
        let shape = Shape { operands: S::OPERANDS, results: S::RESULTS, lanes: R::LANES, size };
        // SAFETY: the caller's promises carry over.
        unsafe { run_tail(rom, arrays, shape, array_loop) };
    }
}

struct Shape {
    operands: usize,
    results: usize,
    lanes: usize,
    size: usize,
}

/// # Safety
/// As for [`run`], with `shape` describing its sequence and register.
unsafe fn run_tail(rom: &Rom, arrays: Arrays, shape: Shape, array_loop: unsafe fn(&Rom, Arrays)) {
    let bytes = arrays.len % shape.lanes * shape.size;
    let start = arrays.len * shape.size - bytes;
    let mut buffers = [[0_u64; MAX_LANES]; MAX_OPERANDS];
    let buffers = buffers.each_mut().map(|buffer| buffer.as_mut_ptr().cast::<u8>());
    let results: [_; MAX_RESULTS] = core::array::from_fn(|i| buffers[i]);
    let padded = Arrays { operands: buffers.map(<*mut u8>::cast_const), results, len: shape.lanes };
    // SAFETY: the copies stay within the arrays' last elements and within the buffers, which hold
    // a register of the widest elements. Each result's buffer is exactly an operand's.
    unsafe {
        for (array, buffer) in arrays.operands.into_iter().zip(buffers).take(shape.operands) {
            array.add(start).copy_to_nonoverlapping(buffer, bytes);
        }
        array_loop(rom, padded);
        for (array, buffer) in arrays.results.into_iter().zip(buffers).take(shape.results) {
            array.add(start).copy_from_nonoverlapping(buffer, bytes);
        }
    }
}
