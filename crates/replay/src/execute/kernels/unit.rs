//! The approximate instructions, which are the unit's own vector code.

use bytemuck::{cast_slice, cast_slice_mut};

use super::lanes::Lanes;
use crate::execute::mask::{Bits, CHUNK};
use crate::execute::registers::{chunk, chunks, chunks_mut};
use crate::form::op::Op;

pub(super) fn evaluate(Lanes { tile, work }: Lanes) {
    let Op::Unit(unit) = work.op else { unreachable!("the kernel is chosen by the operation") };
    let (count, simulator, active) = (unit.0.operands.len(), tile.simulator, tile.active.chunks());
    let (result, operands) =
        tile.registers.split(work.result, [work.operands[0], work.operands[1]]);
    let map = |operands: [&[u8]; 2], result: &mut [u8]| {
        simulator.map_bytes(unit.0, &operands[..count], &mut [result]).expect("the slices fit");
    };
    let size = unit.0.format.size();
    if size == 2 {
        return halves(map, operands[0], result, active);
    }

    // Neighbouring chunks go in one call, unless an operand is a constant, which has only one.
    let (chunk_words, has_constant) =
        (CHUNK * size / 8, work.operands[0].is_constant() || work.operands[1].is_constant());
    let mut left = active.0;
    while left != 0 {
        let first = left.trailing_zeros() as usize;
        let run = if has_constant { 1 } else { (left >> first).trailing_ones() as usize };
        left &= u64::MAX << (first + run);
        let (start, length) = (first * chunk_words, run * chunk_words);
        let operand = |place: usize| {
            let words = operands[place];
            cast_slice(&words[start.min(words.len() - length)..][..length])
        };
        map([operand(0), operand(1)], cast_slice_mut(&mut result[start..][..length]));
    }
}

/// The unit takes 16-bit floats side by side, and a lane has 32 bits.
#[inline(never)]
fn halves(map: impl Fn([&[u8]; 2], &mut [u8]), operand: &[u64], result: &mut [u64], active: Bits) {
    for index in active {
        let (x, mut y) = (chunk(chunks::<u32>(operand), index).map(|x| x as u16), [0_u16; CHUNK]);
        map([cast_slice(&x); 2], cast_slice_mut(&mut y));
        chunks_mut(result)[index] = y.map(u32::from);
    }
}
