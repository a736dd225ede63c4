//! The approximate instructions, which are the unit's own vector code.

use bytemuck::{cast_slice, cast_slice_mut};

use super::lanes::Lanes;
use crate::execute::mask::CHUNK;
use crate::execute::registers::{chunk, chunks, chunks_mut};
use crate::form::op::Op;

pub(super) fn evaluate(lanes: Lanes) {
    let Op::Unit(unit) = *lanes.op else { unreachable!("the kernel is chosen by the operation") };
    let (count, simulator) = (unit.0.operands.len(), lanes.simulator);
    let map = |operands: [&[u8]; 2], result: &mut [u8]| {
        simulator.map_bytes(unit.0, &operands[..count], &mut [result]).expect("the slices fit");
    };
    if unit.ty().bits() == 16 {
        for index in lanes.chunks {
            let (x, mut y) =
                (chunk(chunks::<u32>(lanes.operands[0]), index).map(|x| x as u16), [0_u16; CHUNK]);
            map([cast_slice(&x); 2], cast_slice_mut(&mut y));
            chunks_mut(lanes.result)[index] = y.map(u32::from);
        }
        return;
    }

    // Neighbouring chunks go in one call, unless an operand is a constant, which has only one.
    let chunk_words = CHUNK * unit.ty().size() / 8;
    let has_constant = lanes.operands.iter().any(|operand| operand.len() < lanes.result.len());
    let mut left = lanes.chunks.0;
    while left != 0 {
        let first = left.trailing_zeros() as usize;
        let run = if has_constant { 1 } else { (left >> first).trailing_ones() as usize };
        left &= u64::MAX << (first + run);
        let (start, length) = (first * chunk_words, run * chunk_words);
        let operand = |place: usize| {
            let words = lanes.operands[place];
            cast_slice(&words[start.min(words.len() - length)..][..length])
        };
        map([operand(0), operand(1)], cast_slice_mut(&mut lanes.result[start..][..length]));
    }
}
