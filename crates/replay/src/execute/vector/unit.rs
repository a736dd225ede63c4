//! The approximate instructions, which are the unit's own vector code.

use std::sync::LazyLock;

use bytemuck::{cast_slice, cast_slice_mut};

use super::host::exact;
use super::lanes::{Lanes, VectorLoop};
use crate::execute::tile::mask::{Bits, CHUNK};
use crate::execute::tile::registers::{chunk, chunks, chunks_mut};
use crate::form::cooperation::WARP;
use crate::form::op::{Op, UnitOp};
use crate::meaning;

pub(super) fn evaluate(Lanes { tile, work }: Lanes) {
    let Op::Unit(unit) = work.op else { unreachable!("the run is chosen by the operation") };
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
        // A block may have an odd number of warps, and often has only one.
        let idle_warps = usize::from(tile.active.chunk(first + run - 1) >> WARP == 0);
        let (start, length) =
            (first * chunk_words, run * chunk_words - idle_warps * WARP * size / 8);
        let operand = |position: usize| {
            let words = operands[position];
            cast_slice(&words[start.min(words.len() - chunk_words)..][..length])
        };
        map([operand(0), operand(1)], cast_slice_mut(&mut result[start..][..length]));
    }
}

/// For an instruction of which these operands are likely to be the same in every lane.
pub(crate) fn choose_for_uniform(unit: UnitOp, is_uniform: &[bool]) -> VectorLoop {
    match (unit.0.name, is_uniform) {
        (_, [true] | [true, true]) => once,
        ("div.full.f32" | "div.approx.f32", [_, true]) => by_one_divisor,
        _ => evaluate,
    }
}

fn uniform_operand(Lanes { tile, work }: &Lanes, position: usize) -> Option<u64> {
    tile.registers.uniform(tile.simulator.backend, work.operands[position], tile.active)
}

fn once(lanes: Lanes) {
    let [first, second, ..] = lanes.work.operands;
    let a = uniform_operand(&lanes, 0);
    let b = if second == first { a } else { uniform_operand(&lanes, 1) };
    let (Some(a), Some(b)) = (a, b) else {
        return evaluate(lanes);
    };
    let Lanes { tile, work } = lanes;
    let bits = meaning::evaluate(tile.simulator, work.op, [a, b, 0, 0]);
    tile.registers.fill(tile.simulator.backend, work.result, tile.active, bits);
}

/// Where the divisor needs no scaling, a quotient is a product with its reciprocal.
fn by_one_divisor(lanes: Lanes) {
    static RECIPROCAL: LazyLock<Op> = LazyLock::new(|| Op::unit("rcp.approx.ftz.f32"));
    // The exponent fields from 2^-126 to just below 2^126.
    let needs_no_scaling = |bits: &u64| (1..253).contains(&(bits >> 23 & 0xff));
    let Some(divisor) = uniform_operand(&lanes, 1).filter(needs_no_scaling) else {
        return evaluate(lanes);
    };
    let bits = meaning::evaluate(lanes.tile.simulator, *RECIPROCAL, [divisor, 0, 0, 0]);
    let reciprocal = f32::from_bits(bits as u32);
    lanes.unary(
        #[inline(always)]
        move |a: u32| exact::<false>(f32::from_bits(a) * reciprocal),
    );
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
