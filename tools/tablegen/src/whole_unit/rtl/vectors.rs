//! What the bench sends to the unit, and what the model says must come back.

use mufu::arithmetic::{Rounding, Subnormals, mul};
use mufu::unit::RADIANS_TO_TURNS;
use mufu::{Operation, Rom, Simulator};
use mufu_numbers::mix;

const RANDOM_OPERANDS: u64 = 1000;

/// `op x y turns` on each line, in hex. They are shuffled, so that any operation follows any other.
pub fn lines(rom: &Rom, operations: &[&Operation]) -> Vec<String> {
    let simulator = Simulator { rom, ..Simulator::default() };
    let mut cases: Vec<_> =
        operands().flat_map(|x| (0..operations.len()).map(move |op| (op, x))).collect();
    cases.sort_by_key(|&(op, x)| mix((op as u64) << 32 | u64::from(x)));
    cases.dedup();
    let line = |(op, x): (usize, u32)| {
        let [y, _] = simulator.evaluate(operations[op], [x; 3]);
        let turns = mul(x, RADIANS_TO_TURNS, Rounding::TowardZero, Subnormals::Keep);
        format!("{op} {x:08x} {y:08x} {turns:08x}\n")
    };
    cases.into_iter().map(line).collect()
}

fn operands() -> impl Iterator<Item = u32> {
    let binades = (0..512_u32).flat_map(|block| [0, 1, 0x7f_ffff].map(|low| block << 23 | low));
    // Cut in steps of 2^16, [2^-8, 8) has both ends of every row of every table.
    let [from, to] = [1.0 / 256.0, 8.0].map(f32::to_bits);
    let row_ends = (from..to).step_by(1 << 16).flat_map(|start| [start, start + 0xffff]);
    let random = (1..=RANDOM_OPERANDS).map(|i| mix(i) as u32);
    binades.chain(row_ends).chain(random)
}
